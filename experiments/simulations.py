"""What does search add to a network?

    python experiments/simulations.py {cpu,paper} [MODEL]

It rates one model, by default the shipped one, under the paper's search. With one simulation that
plays the raw network's likeliest move. `cpu` takes about 20 minutes. The same command resumes.
"""

import sys
from pathlib import Path

import results

import zero

# The budgets, and the games in each pairing. The paper's 5 seconds were about 20,000 simulations.
SCALES = {
    "cpu": ((1, 4, 16, 64, 256), 60),
    "paper": ((1, 6, 25, 100, 400, 1600, 6400, 20_000), 400),
}


def main(model, budgets, games, out):
    players = [(zero.load_model(model), budget) for budget in budgets]
    ratings = zero.rate_players(players, games=games, algorithm="paper", out=out / "games")
    points = [
        results.rated("Elo, with the raw network at 0", str(model), budget, rating)
        for budget, rating in zip(budgets, ratings, strict=True)
    ]
    results.publish(out, points, "Simulations a move")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in SCALES:
        sys.exit(__doc__)
    model = sys.argv[2] if sys.argv[2:] else "default"
    main(model, *SCALES[sys.argv[1]], Path(f"runs/simulations-{sys.argv[1]}"))
