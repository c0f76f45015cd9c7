"""Opponents for people, from a beginner's strength up.

A weak level makes the mistakes that beginners make. It doesn't read ahead, and it notices only a
few points, mostly around the last move. So it answers locally with a natural move, and overlooks an
atari or a large point elsewhere. Of the moves that it notices, it plays the one that looks best.
"""

from typing import NamedTuple

import numpy as np

from zero.go.line import Line

_NEARBY = 2.5  # points: the distance from the last move at which attention has fallen by e
_FOCUS = 20.0  # how much likelier it is to notice a point beside the last move than a distant one
_SIZES = (9, 19)


class Level(NamedTuple):
    points: tuple[int, int] | None  # how many it notices on each of `_SIZES`, or None for all
    simulations: int = 1


# A long game multiplies a small difference, so the counts of 19x19 rise in smaller ratios.
LEVELS = {
    1: Level((3, 10)),
    2: Level((4, 12)),
    3: Level((5, 14)),
    4: Level((6, 16)),
    5: Level((7, 19)),
    6: Level((9, 22)),
    7: Level((11, 26)),
    8: Level((14, 31)),
    9: Level((17, 38)),
    10: Level((22, 50)),
    11: Level((30, 75)),
    12: Level(None),
    13: Level(None, simulations=8),
    14: Level(None, simulations=24),
    15: Level(None, simulations=64),
}


def noticed(level: Level, line: Line, moves: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """Those of `moves`, bool[actions], that this level considers. It never overlooks a pass."""
    size, points = line.size, np.flatnonzero(moves[:-1])
    if level.points is None:
        return moves
    attention = np.ones(len(points))
    if line.move is not None and line.move.action < size**2:
        (rows, columns), (row, column) = np.divmod(points, size), divmod(line.move.action, size)
        attention += _FOCUS * np.exp(-((np.hypot(rows - row, columns - column) / _NEARBY) ** 2))
    # The points whose turn comes first are a weighted draw without replacement.
    in_order = points[np.argsort(chance.exponential(1 / attention))]
    kept = moves.copy()
    kept[in_order[round(np.interp(size, _SIZES, level.points)) :]] = False
    return kept
