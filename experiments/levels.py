"""How far apart are the engine's levels?

    python experiments/levels.py SIZE GAMES [MODEL]

It rates every level in one pool with GNU Go, through GTP as a GUI would play them. It resumes.
Each level plays GAMES against its neighbours, and GNU Go against the highest and one more.
"""

import shlex
import sys
from pathlib import Path

import results

import zero
from zero.engine.levels import LEVELS


def main(size, games, model, out):
    engine = shlex.join([sys.executable, "-m", "zero", "gtp", "--model", model])
    players = [f"gtp:{engine} --rules tromp-taylor --level {level}" for level in LEVELS]
    terms = {"games": games, "opponents": 2, "size": size, "processes": 1, "out": out / "games"}
    *levels, gnu_go = zero.rate_players([*players, "gnugo"], anchor="gnugo", **terms)
    measure = "Elo, with GNU Go at 0"
    points = [results.rated(measure, "Zero", *each) for each in zip(LEVELS, levels, strict=True)]
    results.publish(out, [*points, results.rated(measure, "GNU Go", None, gnu_go)], "Level", False)


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    size, games, model = [*sys.argv[1:], "default"][:3]
    main(int(size), int(games), model, Path(f"runs/levels-{size}"))
