"""Which stones are dead, from the likely owner of each point.

Sets of points are integers, as in `go/sketch.py`, and grids have 1 for Black and -1 for White.
"""

from collections.abc import Iterator

import numpy as np

from zero.engine import finishing, life
from zero.go.sketch import Sketch, around, flood, parts, unpack

_DOUBTFUL = 0.7  # A chain whose ownership is weaker than this may have either fate.
_LATE = 0.7  # The mean strength of the ownership from which a game's borders should be closed.


def judge(board: np.ndarray, ownership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dead stones, bool[size, size], and the ownership with what the search has proved."""
    size, sketch, ownership = len(board), Sketch.of(board, 1), ownership.copy()
    chains = [chain for side in (sketch.own, sketch.other) for chain in parts(side, side)]
    alive = ownership * board
    health = {chain: alive[unpack(chain, size)].mean() for chain in chains}
    dead = sum(chain for chain in chains if health[chain] < 0)
    if np.abs(ownership).mean() > _LATE:
        doubtful = sum(chain for chain in chains if abs(health[chain]) < _DOUBTFUL)
        dead = _closing_the_borders(sketch, ownership, dead, doubtful)
    for stone, stones, points, is_dead in _overruled(board, dead):
        dead = dead | stones if is_dead else dead & ~stones
        ownership[unpack(points, size)] = -stone if is_dead else stone
    return unpack(dead, size), ownership


def area(board: Sketch, dead: int, size: int) -> np.ndarray:
    """Each point's owner once the dead stones are gone, with 1 for `board.own`."""
    own, other = (
        unpack(stones & ~dead | territory, size).astype(int)
        for stones, territory in zip(board[:2], finishing.territories(board, dead), strict=True)
    )
    return own - other


def _closing_the_borders(board: Sketch, ownership: np.ndarray, dead: int, doubtful: int) -> int:
    """Changes the fate of doubtful stones for as long as that explains the board better.

    Players stop when nearly every point is someone's. One wrong chain makes a whole territory
    neutral, so each owned point counts in favour, and counts more if its owner was the likely one.
    """

    def fit(dead: int) -> float:
        owners = area(board, dead, len(ownership))
        return float(np.sum(np.abs(owners) + owners * ownership))

    groups = {*_groups(board.own & doubtful, board.empty)}
    groups |= {*_groups(board.other & doubtful, board.empty)}
    while True:
        changes = sorted({each for group in groups for each in (dead | group, dead & ~group)})
        if (best := max([dead, *changes], key=fit)) == dead:
            return dead
        dead = best


def _groups(stones: int, empty: int) -> Iterator[int]:
    """Those that may share a fate: a chain, chains with common liberties, or with common space."""
    for within in (stones, stones | around(stones) & empty, stones | empty):
        yield from (part & stones for part in parts(stones, within))


def _overruled(board: np.ndarray, dead: int) -> Iterator[tuple[int, int, int, bool]]:
    """The chains whose fate the search changes: each one's colour, stones, points and fate.

    Larger chains come first, because their fate decides that of the stones inside their eyes.
    """
    attackers = {stone: Sketch.of(board, -stone) for stone in (1, -1)}
    found = [(s, c) for s, side in attackers.items() for c in parts(side.other, side.other)]
    decided = 0
    for stone, chain in sorted(found, key=lambda each: -each[1].bit_count()):
        side = attackers[stone]
        zone = life.zone_of(side, chain)
        # The search takes the stones around the zone to be safe.
        if chain & decided or not zone or around(zone) & ~zone & dead:
            continue
        if chain & dead and life.is_alive(side, chain):
            dead &= ~chain
            yield stone, chain, chain, False
        elif life.is_dead(side, chain):
            winners = flood(around(chain), side.own)
            if winners & dead:
                yield -stone, winners, winners, False
            if not chain & dead:
                yield stone, chain, chain | side.liberties(chain), True
            dead, decided = (dead | chain) & ~winners, decided | winners
