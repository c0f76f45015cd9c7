"""What the experiments with an Elo curve share: which models to rate, and how to draw them."""

import json
import math

import matplotlib.pyplot as plt
import numpy as np


def models_of(run, halvings):
    """The path and the teraflops of the last model, and of those nearest to each half of it."""
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    spent = {run / f"models/{line['iteration']:06}.npz": line["teraflops"] for line in lines}
    kept = {path: teraflops for path, teraflops in spent.items() if path.exists()}
    goals = [max(kept.values()) / 2**halved for halved in range(halvings, -1, -1)]
    nearest = [min(kept, key=lambda path, goal=goal: abs(kept[path] - goal)) for goal in goals]
    return {path: kept[path] for path in nearest}


def teraflops_to_reach(elo, curve):
    """Where a curve of (teraflops, rating) first gets there, linear in the log of the compute."""
    earlier = None
    for teraflops, rating in curve:
        if rating.elo >= elo:
            if earlier is None:
                return teraflops
            share = (elo - earlier[1]) / (rating.elo - earlier[1])
            return earlier[0] * (teraflops / earlier[0]) ** share
        earlier = teraflops, rating.elo
    return math.inf


def draw(path, curves, levels, zero_is):
    """`curves` names lists of (teraflops, rating), and `levels` ratings to draw a line at."""
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "zero"}):
        figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
        for name, curve in curves.items():
            teraflops, ratings = zip(*curve, strict=True)
            elos = np.array([rating.elo for rating in ratings])
            margins = abs(np.transpose([rating.elo_interval for rating in ratings]) - elos)
            axes.errorbar(teraflops, elos, margins, marker="o", capsize=3, label=name)
        across = axes.get_yaxis_transform()
        for name, rating in levels.items():
            axes.axhline(rating.elo, color="grey", linewidth=0.8, linestyle="--")
            axes.text(1.01, rating.elo, name, transform=across, fontsize=9, va="center")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Teraflops of training", ylabel=f"Elo, with {zero_is} at 0")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower right")
        figure.savefig(path, metadata={"Date": None, "Creator": None})
        plt.close(figure)
