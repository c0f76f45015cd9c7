"""Opponents for people, from a beginner's strength up.

A weak level makes the mistakes that beginners make. It doesn't read ahead, and it sees only part of
the board, mostly around the last move. So it answers locally with a natural move, and overlooks an
atari or a large point elsewhere. Of the moves that it sees, it plays the one that looks best.
"""

from typing import NamedTuple

import numpy as np

from zero.go.line import Line

_NEARBY = 2.5  # points: the distance from the last move at which attention has fallen by e
_FOCUS = 4.0  # how much likelier it is to see a point beside the last move than a distant one


class Level(NamedTuple):
    attention: float  # the chance that it sees a distant point
    simulations: int


LEVELS = {
    1: Level(0.02, 1),
    2: Level(0.04, 1),
    3: Level(0.07, 1),
    4: Level(0.12, 1),
    5: Level(0.2, 1),
    6: Level(0.4, 1),
    7: Level(1, 1),
    8: Level(1, 16),
    9: Level(1, 100),
    10: Level(1, 400),
}


def noticed(level: Level, line: Line, chance: np.random.Generator) -> np.ndarray:
    """The moves that a player of this level considers, bool[actions]. A pass is always one."""
    size, odds = line.size, np.full(line.size**2, level.attention, float)
    if line.move is not None and line.move.action < size**2:
        rows, columns = np.divmod(np.arange(size**2), size)
        row, column = divmod(line.move.action, size)
        odds *= 1 + _FOCUS * np.exp(-((np.hypot(rows - row, columns - column) / _NEARBY) ** 2))
    return np.append(chance.random(size**2) < odds, True)
