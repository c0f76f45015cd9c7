"""How strong does a 9x9 run get, beside random play, GNU Go and KataGo?

    python experiments/strength.py RUN [KATAGO_NETWORK KATAGO_CONFIG]

It rates them all in one pool, and draws the run's curve. `katago` must be on PATH if its files are
named. The same command resumes.
"""

import shlex
import sys
from pathlib import Path

import curves

import zero

HALVINGS = 5
SIMULATIONS = 16  # along the curve
DEEP_SIMULATIONS = 400  # for the last model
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
    players = {"random": "random"}
    players |= {f"{teraflops:.3g} teraflops": path for path, teraflops in models.items()}
    players |= {f"Zero@{deep}": (list(models)[-1], deep)} | opponents
    anchor = next(iter(opponents))
    rated = zero.rate_players(
        list(players.values()),
        games=games,
        anchor=opponents[anchor],
        simulations=SIMULATIONS,
        out=out / "games",
    )
    ratings = dict(zip(players, rated, strict=True))
    print("player            games     Elo  95% interval")
    for name, rating in ratings.items():
        low, high = rating.elo_interval
        print(f"{name:16}  {rating.games:5}  {rating.elo:+6.0f}  {low:+.0f} to {high:+.0f}")
        for cause in rating.forfeits:
            print(f"  forfeited: {cause}")
    spent = list(models.values())
    lines = {
        f"Zero, {SIMULATIONS} simulations a move": list(zip(spent, rated[1:], strict=False)),
        f"Zero, {deep} simulations a move": [(spent[-1], ratings[f"Zero@{deep}"])],
    }
    curves.draw(out / "strength.svg", lines, {name: ratings[name] for name in opponents}, anchor)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    outside = {"GNU Go": "gnugo"} | (katago(*sys.argv[2:]) if sys.argv[2:] else {})
    main(Path(sys.argv[1]), Path("runs/strength"), games=20, opponents=outside)
