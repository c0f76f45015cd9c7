"""How well does a model's distance from a teacher's labels predict its Elo?

    python experiments/yardstick.py LABELLED_DATA MODEL MODEL MODEL MODEL...

It rates the models in one pool, measures each on the data set's held-out games, and fits a straight
line from each measure to Elo. A model's miss is taken from a fit that leaves that model out. The
same command resumes.
"""

import operator
import sys
from pathlib import Path

import numpy as np
import results

import zero

SIMULATIONS = 16
MEASURES = {
    "Policy divergence": "teacher.policy_divergence",
    "Same top move": "teacher.agreement",
    "Win rate error": "teacher.win_rate_error",
    "Score error": "teacher.score_error",
    "Ownership error": "teacher.ownership_error",
    "Moves predicted": "accuracy",
    "Brier score": "value_error",
}


def misses(values, elos):
    """How far each Elo is from the line through all the others."""
    others = ~np.eye(len(elos), dtype=bool)
    lines = [np.polyfit(values[kept], elos[kept], 1) for kept in others]
    return elos - [np.polyval(line, value) for line, value in zip(lines, values, strict=True)]


def main(data, models, out, games, positions=20_000):
    names, models = models, [zero.load_model(model) for model in models]
    ratings = zero.rate_players(models, games=games, simulations=SIMULATIONS, out=out / "games")
    found = [zero.measure_predictions(model, data, positions=positions) for model in models]
    elos = np.array([rating.elo for rating in ratings])
    values = {
        name: np.array([*map(operator.attrgetter(field), found)])
        for name, field in MEASURES.items()
    }
    first = next(iter(values))
    points = [
        results.rated("Elo", str(name), float(value), rating)
        for name, value, rating in zip(names, values[first], ratings, strict=True)
    ]
    results.publish(out, points, first, is_logarithmic=False)
    print(f"Over {np.ptp(elos):.0f} Elo: measure | correlation | Elo for each unit | RMS miss")
    for name, column in values.items():
        correlation, slope = np.corrcoef(column, elos)[0, 1], np.polyfit(column, elos, 1)[0]
        miss = np.sqrt(np.mean(misses(column, elos) ** 2))
        print(f"{name} | {correlation:+.2f} | {slope:+,.0f} | {miss:.0f}")


if __name__ == "__main__":
    if len(sys.argv) < 6:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:], Path("runs/yardstick"), games=32)
