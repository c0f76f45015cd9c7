"""A board in two Python integers, for reading out fights one move at a time on the host.

A depth-first search visits thousands of boards in turn, and a call to the compiled rules costs
many times what a move costs here. A set of points is an integer. Each row has a spare bit at its
end, so that no shift wraps round an edge.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from zero.limits import MAX_SIZE

_ROW = MAX_SIZE + 1


def pack(grid: np.ndarray) -> int:
    """From bool[size, size]."""
    rows = np.pad(grid, [(0, 0), (0, _ROW - len(grid))])
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


def unpack(points: int, size: int) -> np.ndarray:
    """To bool[size, size]."""
    octets = np.frombuffer(points.to_bytes(_ROW * _ROW // 8, "little"), np.uint8)
    return np.unpackbits(octets, bitorder="little").reshape(_ROW, _ROW)[:size, :size] == 1


def around(points: int) -> int:
    """The points next to these. Some may be off the board, so intersect the result with a set."""
    return points << 1 | points >> 1 | points << _ROW | points >> _ROW


def flood(seeds: int, within: int) -> int:
    reached = seeds & within
    while (further := reached | around(reached) & within) != reached:
        reached = further
    return reached


def each(points: int) -> Iterator[int]:
    while points:
        yield (point := points & -points)
        points ^= point


def parts(seeds: int, within: int) -> Iterator[int]:
    """The connected parts of `within` that hold any of the `seeds`."""
    seeds &= within
    while seeds:
        yield (part := flood(seeds & -seeds, within))
        seeds &= ~part


class Sketch(NamedTuple):
    own: int  # the stones of the side to move
    other: int
    empty: int
    ko: int = 0

    @classmethod
    def of(cls, board: np.ndarray, stone: int) -> Self:
        """`board` is like `Line.board`, and `stone` is 1 if Black is to move, or else -1."""
        return cls(pack(board == stone), pack(board == -stone), pack(board == 0))

    def liberties(self, chain: int) -> int:
        return around(chain) & self.empty

    def passed(self) -> "Sketch":
        return Sketch(self.other, self.own, self.empty)

    def play(self, point: int) -> "Sketch | None":
        """None if the move is illegal under simple ko."""
        if not point & self.empty & ~self.ko:
            return None
        own, empty, captured = self.own | point, self.empty ^ point, 0
        beside = around(point)
        for chain in parts(beside & ~around(empty), self.other):
            if not around(chain) & empty:
                captured |= chain
        if not (captured or beside & empty or around(flood(point, own)) & empty):
            return None
        is_ko = captured.bit_count() == 1 and not beside & (own | empty)
        return Sketch(self.other ^ captured, own, empty | captured, captured if is_ko else 0)
