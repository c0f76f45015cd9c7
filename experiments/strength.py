"""How strong are a 9x9 run and the shipped model, beside random play, GNU Go and KataGo?

    python experiments/strength.py RUN [KATAGO_NETWORK KATAGO_CONFIG]

It rates them all in one pool, and draws the run's curve. `katago` must be on PATH if its files are
named. The same command resumes.
"""

import shlex
import sys
from pathlib import Path

import curves
import results

import zero

HALVINGS = 4
SIMULATIONS = 16  # along the curve
DEEP_SIMULATIONS = 400
SHIPPED_TERAFLOPS = 699  # that trained it
KATAGO_VISITS = (1, 16, 400)
# Zero's rules. One thread makes the most of each visit.
KATAGO_SETTINGS = (
    "rules=,koRule=POSITIONAL,scoringRule=AREA,taxRule=NONE,multiStoneSuicideLegal=false,"
    "friendlyPassOk=false,numSearchThreads=1,logDir="
)


def katago(network, config):
    """Its players, by name."""
    command = shlex.join(["katago", "gtp", "-model", network, "-config", config])
    return {
        f"KataGo@{visits}": f"gtp:{command} -override-config {KATAGO_SETTINGS},maxVisits={visits}"
        for visits in KATAGO_VISITS
    }


def main(run, out, games, opponents, deep=DEEP_SIMULATIONS):
    """`opponents` names outside players, the first of which is rated 0."""
    models = curves.models_of(run, HALVINGS)
    # Each is a player, its series in the figure, and its place along it.
    rows = [("random", "random", None)]
    rows += [(path, f"The run, {SIMULATIONS} simulations", x) for path, x in models.items()]
    rows += [
        (("default", budget), f"Shipped, {budget} simulations", SHIPPED_TERAFLOPS)
        for budget in (SIMULATIONS, deep)
    ]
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
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    outside = {"GNU Go": "gnugo"} | (katago(*sys.argv[2:]) if sys.argv[2:] else {})
    main(Path(sys.argv[1]), Path("runs/strength"), games=10, opponents=outside)
