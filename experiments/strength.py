"""How strong does a 9x9 run get, beside the shipped model and other players?

    python experiments/strength.py RUN [NAME=PLAYER...]

It rates them all in one pool, and draws the run's curve. A player is written as for `zero match`,
and is GNU Go by default. The first is rated 0. The same command resumes.
"""

import sys
from pathlib import Path

import curves
import results

import zero

HALVINGS = 4
SIMULATIONS = 16
SHIPPED_TERAFLOPS = 4600  # that trained it, on all boards


def main(run, out, games, opponents):
    # Each is a player, its series in the figure, and its place along it.
    rows = [(path, "The run", x) for path, x in curves.models_of(run, HALVINGS).items()]
    rows += [("default", "The shipped model", SHIPPED_TERAFLOPS)]
    rows += [(player, name, None) for name, player in opponents.items()]
    anchor = next(iter(opponents))
    ratings = zero.rate_players(
        [player for player, *_ in rows],
        games=games,
        anchor=opponents[anchor],
        simulations=SIMULATIONS,
        out=out / "games",
    )
    points = [
        results.rated(f"Elo, with {anchor} at 0", series, x, rating)
        for (_, series, x), rating in zip(rows, ratings, strict=True)
    ]
    results.publish(out, points, "Teraflops of training")


if __name__ == "__main__":
    named = sys.argv[2:] or ["GNU Go=gnugo"]
    if len(sys.argv) < 2 or not all("=" in each for each in named):
        sys.exit(__doc__)
    outside = dict(each.split("=", 1) for each in named)
    main(Path(sys.argv[1]), Path("runs/strength"), games=40, opponents=outside)
