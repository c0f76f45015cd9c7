"""Which search teaches more when a move gets few simulations? After Danihelka et al. 2022.

    python experiments/gumbel_or_puct.py {cpu,paper}

Every run plays about as many moves, and one search rates them all. `cpu` takes about 75 minutes.
The same command resumes.
"""

import itertools
import sys
from pathlib import Path

import results

import zero

# The config, its budgets, the games in each pairing, and the simulations a move in those.
SCALES = {
    "cpu": (zero.preset("cpu", iterations=150, rating_share=0), (2, 4, 16), 64, 16),
    "paper": (zero.preset("tpu-9x9", iterations=5000), (2, 4, 16, 32, 200), 400, 800),
}


def main(config, budgets, games, simulations, out):
    runs = list(itertools.product(("puct", "gumbel"), budgets))
    models = [
        zero.train_model(
            config.replace(search={"algorithm": algorithm, "simulations": budget}),
            out / f"{algorithm}-{budget}",
        )
        for algorithm, budget in runs
    ]
    ratings = zero.rate_players(
        models, games=games, anchor=f"model {len(runs)}", simulations=simulations, out=out / "games"
    )
    measure = f"Elo, with gumbel at {budgets[-1]} at 0"
    points = [results.rated(measure, *run, each) for run, each in zip(runs, ratings, strict=True)]
    results.publish(out, points, "Simulations a move in training")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in SCALES:
        sys.exit(__doc__)
    main(*SCALES[sys.argv[1]], Path(f"runs/gumbel-or-puct-{sys.argv[1]}"))
