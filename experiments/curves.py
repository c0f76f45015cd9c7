"""What the experiments with an Elo curve share: which models to rate, and how to read it."""

import json
import math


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
