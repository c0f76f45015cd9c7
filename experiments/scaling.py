"""Which size of network suits a budget?

    python experiments/scaling.py RUN RUN RUN...

The runs differ only in their network's size, and neither grow nor anneal. It rates their models
in one pool, and fits Elo = top - a / N^alpha - b / D^beta (Hoffmann et al. 2022). N is the
megaflops of an evaluation, and D the millions of evaluations, so N D is the teraflops.
"""

import sys
from pathlib import Path

import curves
import numpy as np
import results
import scipy

import zero

HALVINGS = 3
SIMULATIONS = 16
BUDGETS = (1e2, 1e3, 1e4, 1e5, 1e6)  # teraflops
RESAMPLES = 200


def elo_of(point, top, a, alpha, b, beta):
    megaflops, teraflops = point
    return top - a / megaflops**alpha - b / (teraflops / megaflops) ** beta


def fit(megaflops, teraflops, elos):
    guess, bounds = (max(elos) + 500, 500, 0.5, 1000, 0.5), ([-np.inf, 0, 0.1, 0, 0.1], np.inf)
    points = megaflops, teraflops
    return scipy.optimize.curve_fit(elo_of, points, elos, guess, bounds=bounds, maxfev=10**5)[0]


def best_megaflops(teraflops, top, a, alpha, b, beta):
    """Where the derivative of `elo_of` by N is 0."""
    return (a * alpha / (b * beta) * teraflops**beta) ** (1 / (alpha + beta))


def main(runs, out, games):
    kept = [each for run in runs for each in curves.models_of(run, HALVINGS).items()]
    paths, teraflops = zip(*kept, strict=True)
    ratings = zero.rate_players(paths, games=games, simulations=SIMULATIONS, out=out / "games")
    models = [zero.load_model(path) for path in paths]
    shapes = [f"{each.network.config.blocks} x {each.network.config.channels}" for each in models]
    points = [results.rated("Elo", *each) for each in zip(shapes, teraflops, ratings, strict=True)]
    results.publish(out, points, "Teraflops of training")

    sizes = np.array([model.network.flops(model.size) / 1e6 for model in models])
    where, elos = (sizes, np.array(teraflops)), np.array([rating.elo for rating in ratings])
    found = fit(*where, elos)
    fitted, chance = elo_of(where, *found), np.random.default_rng(0)
    misses = elos - fitted
    others = [fit(*where, fitted + chance.choice(misses, len(elos))) for _ in range(RESAMPLES)]
    print("top {:.0f}, a {:.0f}, alpha {:.2f}, b {:.0f}, beta {:.2f}".format(*found))
    print(f"The fit misses by {misses.std():.0f} Elo. The best megaflops of an evaluation are:")
    for budget in BUDGETS:
        low, high = np.percentile([best_megaflops(budget, *each) for each in others], [2.5, 97.5])
        best = best_megaflops(budget, *found)
        print(f"  {best:,.0f} ({low:,.0f} to {high:,.0f}) for {budget:,.0f} teraflops")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main([Path(run) for run in sys.argv[1:]], Path("runs/scaling"), games=40)
