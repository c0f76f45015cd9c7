"""How well do rollouts and the value network foretell the winner of an expert's game?

    python experiments/alphago_winners.py RUN [ROLLOUTS]

RUN is a run of `zero alphago` that has at least its rollout stage. This is the paper's Figure 2b.
A position gets the paper's 100 rollouts of each kind, unless ROLLOUTS is given.
"""

import sys
from pathlib import Path

import results

from zero.alphago.winners import errors_by_move


def main(run, out, games, rollouts):
    points = [
        results.Point(results.VALUE_ERROR, judge, move, error, *interval)
        for judge, move, error, interval in errors_by_move(run, games, rollouts)
    ]
    results.publish(out, points, "Move number", is_logarithmic=False)


if __name__ == "__main__":
    count = sys.argv[2] if len(sys.argv) == 3 else "100"
    if len(sys.argv) not in (2, 3) or not count.isdecimal() or not int(count):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[1], "experiments/winners"), 200, int(count))
