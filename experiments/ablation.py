"""What is each choice of the recipe worth, at equal compute?

    python experiments/ablation.py [TERAFLOPS [RECIPE...]]

It trains each recipe on 9x9 until its network has computed the same amount, and rates the runs in
one pool. A teraflop takes two cores 10 to 20 seconds. The same command resumes.
"""

import json
import sys
from pathlib import Path

import zero

# Each undoes one choice, but for `pgx`, which is that library's AlphaZero example at our size.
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
    "adamw": {"learner": {"optimizer": "adamw", "learning_rate": 2e-3}},
}
CURVES = ("default", "pgx")  # These have earlier models rated too, at half the compute each.
HALVINGS = 4
SIMULATIONS = 16


def models_of(run, halvings):
    """The path and the teraflops of the last model, and of those nearest to each half of it."""
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    spent = {run / f"models/{line['iteration']:06}.npz": line["teraflops"] for line in lines}
    kept = {path: teraflops for path, teraflops in spent.items() if path.exists()}
    goals = [max(kept.values()) / 2**halved for halved in range(halvings, -1, -1)]
    nearest = [min(kept, key=lambda path, goal=goal: abs(kept[path] - goal)) for goal in goals]
    return {path: kept[path] for path in nearest}


def main(config, out, games, names=tuple(RECIPES)):
    models = {}
    for name in names:
        zero.train_model(config.replace(rating_share=0, **RECIPES[name]), out / name)
        models |= models_of(out / name, HALVINGS if name in CURVES else 0)
    anchor = max((path for path in models if out / names[0] in path.parents), key=models.get)
    ratings = zero.rate_players(
        list(models), games=games, anchor=anchor, simulations=SIMULATIONS, out=out / "games"
    )
    print("recipe        teraflops    Elo  95% interval")
    for (path, teraflops), rating in zip(models.items(), ratings, strict=True):
        low, high = rating.elo_interval
        name = path.parent.parent.name
        print(f"{name:12}  {teraflops:9.1f}  {rating.elo:+5.0f}  {low:+.0f} to {high:+.0f}")


if __name__ == "__main__":
    budget, *chosen = sys.argv[1:] or [40]
    unknown = set(chosen) - set(RECIPES)
    if unknown:
        sys.exit(f"there is no recipe {unknown.pop()}; choose from {', '.join(RECIPES)}")
    equal = zero.preset("cpu", teraflops=float(budget), model_interval=2)
    main(equal, Path(f"runs/ablation-{budget}"), games=64, names=chosen or tuple(RECIPES))
