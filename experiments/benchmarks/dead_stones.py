"""How often Zero's count, with dead stones removed, matches the score of area-scored records.

`python experiments/benchmarks/dead_stones.py FILE...`
"""

import re
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from zero import records
from zero.engine.count import count
from zero.go import Go


def scores(paths: Iterable[str]) -> Iterator[tuple[float, float, float]]:
    """Black's lead as recorded, as judged, and with every stone alive, for each counted game."""
    for record in map(records.read_record, paths):
        if counted := re.fullmatch(r"([BW])\+([0-9.]+)", record.result):
            lead = float(counted[2]) * (1 if counted[1] == "B" else -1)
            line, komi = record.line, record.komi
            all_alive = Go(line.size, komi).init(black=line.board > 0, white=line.board < 0)
            yield lead, count(line).score(komi), float(Go(line.size).score(all_alive))


if __name__ == "__main__":
    recorded, judged, all_alive = np.array(list(scores(sys.argv[1:]))).T
    print(
        f"{len(recorded)} counted games: the exact score in {np.mean(recorded == judged):.1%}, "
        f"the winner in {np.mean(np.sign(recorded) == np.sign(judged)):.1%}. "
        f"With every stone alive, the exact score in {np.mean(recorded == all_alive):.1%}"
    )
