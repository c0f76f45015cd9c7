"""What is each choice of the recipe worth, at equal compute?

    python experiments/ablation.py [--seeds N] [TERAFLOPS [RECIPE...]]

It trains each recipe on 9x9 until its network has computed the same amount, and `pgx` on to four
times that. It rates the runs in one pool, prints their ratings and draws them. A teraflop takes two
cores 8 to 20 seconds. The same command resumes.

With several seeds each recipe is an arm, and its lead over the first has an interval across them.
One seed can't tell apart recipes that are within about 150 Elo.
"""

import argparse
import math
from pathlib import Path

import curves
import results

import zero

# `pgx` is that library's AlphaZero example at our size. Each of the others undoes one choice, with
# whatever rests on it.
RECIPES = {
    "default": {},
    "pgx": {
        "network": {
            "planes": "paper",
            "history": 8,
            "batch_norm": True,
            "liberties": False,
            "counts": False,
        },
        "search": {
            "simulations": 32,
            "root_moves": 16,
            "value_scale": 0.1,
            "rescale_values": True,
            "score_weight": 0,
            "pass_lookahead": False,
            "opening_moves": 0,
        },
        "selfplay": {"komi_spread": 0, "handicap_share": 0, "played_out": 1},
        "replay": {"fraction": 0},
        "learner": {
            "optimizer": "adamw",
            "learning_rate": 1e-3,
            "weight_decay": 0,
            "halving_steps": None,
            "annealed_share": 0,
            "average_decay": 0,
            "reuse": 1,
            "symmetries": False,
            "search_value_share": 0,
            "ownership_weight": 0,
            "score_weight": 0,
        },
    },
    "mctx-values": {"search": {"value_scale": 0.1, "rescale_values": True}},
    "no-ownership": {
        "network": {"counts": False},
        "search": {"score_weight": 0},
        "selfplay": {"played_out": 1},
        "learner": {"ownership_weight": 0, "score_weight": 0},
    },
    "used-once": {"learner": {"reuse": 1, "symmetries": False}},
    "no-annealing": {"learner": {"annealed_share": 0}},
    "adamw": {"learner": {"optimizer": "adamw", "learning_rate": 2e-3}},
}
CURVES = ("default", "pgx")  # These have earlier models rated too, at half the compute each.
HALVINGS = 4
LONGER = {"pgx": 4}  # or its last model would be too weak a mark to aim at
SIMULATIONS = 16


def main(config, out, games, names=tuple(RECIPES)):
    models = {}
    for name in names:
        recipe = RECIPES[name] | {"teraflops": config.teraflops * LONGER.get(name, 1)}
        zero.train_model(config.replace(rating_share=0, **recipe), out / name)
        models[name] = curves.models_of(out / name, HALVINGS if name in CURVES else 0)
    paths = [path for kept in models.values() for path in kept]
    anchor = list(models[names[0]])[-1]
    rated = zero.rate_players(
        paths, games=games, anchor=anchor, simulations=SIMULATIONS, out=out / "games"
    )
    ratings = dict(zip(paths, rated, strict=True))
    lines = {
        name: [(teraflops, ratings[path]) for path, teraflops in kept.items()]
        for name, kept in models.items()
    }
    measure = f"Elo, with {names[0]}'s last model at 0"
    points = [results.rated(measure, name, *each) for name in names for each in lines[name]]
    results.publish(out, points, "Teraflops of training")
    if lines.keys() >= set(CURVES):
        budget, last = lines["pgx"][-1]
        share = curves.teraflops_to_reach(last.elo, lines["default"]) / budget
        when = f"by {share:.1%} of its compute" if math.isfinite(share) else "never"
        print(f"default reaches pgx's last Elo: {when}")


def with_seeds(config, out, games, names, seeds):
    """Every recipe has the same compute here, and only its last models are rated."""
    arms = {name: [out / name / f"seed-{seed}" for seed in range(seeds)] for name in names}
    for seed in range(seeds):
        for name, runs in arms.items():
            zero.train_model(config.replace(rating_share=0, seed=seed, **RECIPES[name]), runs[seed])
    first, *others = zero.rate_arms(arms, games=games, simulations=SIMULATIONS, out=out / "games")
    measure, points = f"Elo, with the mean of {first.name} at 0", []
    for arm in (first, *others):
        points.append(results.Point(measure, "Mean", arm.name, arm.elo, *arm.elo_interval))
        points += [results.Point(measure, "Seeds", arm.name, *[elo] * 3) for elo in arm.runs]
    results.publish(out, points, f"Recipe, at {config.teraflops:g} teraflops")
    for arm in others:
        low, high = arm.difference_interval
        print(f"{arm.name} against {first.name}: {arm.elo:+z.0f} Elo ({low:+z.0f} to {high:+z.0f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("teraflops", nargs="?", type=float, default=24, help="[24]")
    parser.add_argument("recipes", nargs="*", default=tuple(RECIPES), help=", ".join(RECIPES))
    parser.add_argument("--seeds", type=int, default=1, help="runs of each recipe [1]")
    asked = parser.parse_args()
    if unknown := set(asked.recipes) - set(RECIPES):
        parser.error(f"there is no recipe {unknown.pop()}; choose from {', '.join(RECIPES)}")
    equal = zero.preset("cpu", teraflops=asked.teraflops, model_interval=2)
    folder = Path(f"runs/ablation-{asked.teraflops:g}")
    if asked.seeds == 1:
        main(equal, folder, games=32, names=asked.recipes)
    elif asked.seeds < 1 or len(set(asked.recipes)) < 2:
        parser.error("arms need at least two recipes and two seeds")
    else:
        with_seeds(
            equal.replace(model_interval=20),
            Path(f"{folder}-seeds"),
            32,
            asked.recipes,
            asked.seeds,
        )
