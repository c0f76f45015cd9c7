"""The count at the end of a game between people: which stones are dead, and who owns what.

Playouts and the network say who is likely to own each point, and `dead_stones.py` goes by that.
"""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy  # It imports `ndimage` on first use, which a first move doesn't need.

from zero.engine import dead_stones, finishing, life, playouts
from zero.go.line import Line
from zero.go.position import BLACK
from zero.go.sketch import Sketch, around, flood, pack, parts, unpack

_NETWORK_SHARE = 0.6  # of the ownership, beside the playouts'
_SURE = 0.6  # The ownership from which a point is settled.
_MOST_NEUTRAL = 0.25  # A game with a larger share of neutral points is far from its end.


class Points(NamedTuple):
    """Each side's total, without the komi or any compensation for a handicap."""

    black: int
    white: int


@dataclasses.dataclass(frozen=True, eq=False)
class Count:
    """Each grid is [size, size]. Owners are 1 for Black and -1 for White."""

    line: Line
    dead: np.ndarray  # bool
    ownership: np.ndarray  # the expected owner
    predicted: np.ndarray | None = None  # the same, by the network alone

    @functools.cached_property
    def area(self) -> np.ndarray:
        """The owners as the board stands, once the dead stones are gone."""
        return self._area_of(self._sketch)

    @functools.cached_property
    def seki(self) -> np.ndarray:
        """bool: living stones beside a point that neither side can safely fill."""
        return unpack(self._in_seki, self.line.size) & (self.line.board != 0)

    @functools.cached_property
    def seki_liberties(self) -> np.ndarray:
        """bool: the liberties of those stones that are left once every other point is filled."""
        points = self._finished.liberties(self._in_seki) if self._in_seki else 0
        return unpack(points, self.line.size)

    @property
    def unsettled(self) -> np.ndarray:
        return self.area * self.ownership < _SURE

    @functools.cached_property
    def owners(self) -> np.ndarray:
        """Whose each point is by the line's rules. Under territory rules no living stone counts.

        A game that ended in passes is counted as it stands. Any other is finished first.
        """
        if self.line.rules.all_stones_live:
            return dataclasses.replace(self, dead=np.zeros_like(self.dead)).area
        board = self._sketch if self.line.has_two_passes else self._finished
        if not self.line.rules.counts_territory:
            return self._area_of(board)
        living = (board.own | board.other) & ~self._dead_on(board)
        eyes_in_seki = flood(around(self._in_seki), board.empty | self._dead)
        return self._area_of(board) * ~unpack(living | eyes_in_seki, self.line.size)

    def points(self) -> Points:
        black, white = (int(np.sum(self.owners == stone)) for stone in (1, -1))
        if not self.line.rules.counts_territory:
            return Points(black, white)
        # A side's prisoners are the opponent's stones that were placed and don't live.
        living, placed = self.line.board * ~self.dead, self.line.stones_placed()
        lost = [total - int(np.sum(living == s)) for total, s in zip(placed, (1, -1), strict=True)]
        return Points(black + lost[1], white + lost[0])

    def score(self, komi: float) -> float:
        """Black's lead in points."""
        black, white = self.points()
        return round(black - white - komi - self.line.compensation(), 4)

    def final_score(self, komi: float) -> float:
        """The score, or an estimate of it if the game was left far from its end."""
        both_have_played = all(self.line.stones_placed())
        if self.line.has_two_passes or (both_have_played and self._is_near_the_end):
            return self.score(komi)
        # Random games are poor judges of an open border.
        owners = self.ownership if self.predicted is None else self.predicted
        lead = float(owners.sum()) - self.line.area_komi(komi, self.line.to_play)
        return round(round(lead + komi) - komi, 4)

    def expected_lead(self, komi: float, to_play: int) -> float:
        """Black's, by the ownership alone."""
        return float(self.ownership.sum() - self.line.area_komi(komi, to_play))

    def disputed(self, points: Iterable[int]) -> "Count":
        """The count after a change between dead and alive for the chain at each of the points."""
        dead, clicks = self.dead.copy(), np.bincount(list(points), minlength=self.dead.size)
        for chain in chains(self.line.board):
            dead[chain] ^= clicks[np.flatnonzero(chain)].sum() % 2 == 1
        return dataclasses.replace(self, dead=dead)

    def killing_moves(self, stone: int) -> np.ndarray:
        """bool: the moves by this colour that are known to keep the dead stones nearby dead."""
        board, moves = Sketch.of(self.line.board, stone), 0
        for chain in parts(self._dead, board.other):
            moves |= life.killing_moves(board, chain)
        return unpack(moves, self.line.size)

    # The rest works on sketches, in which the line's side to move is `own`.

    @property
    def _mover(self) -> int:
        return 1 if self.line.to_play == BLACK else -1

    @functools.cached_property
    def _sketch(self) -> Sketch:
        return Sketch.of(self.line.board, self._mover)

    @functools.cached_property
    def _dead(self) -> int:
        return pack(self.dead)

    @functools.cached_property
    def _is_near_the_end(self) -> bool:
        neutral = finishing.neutral_points(self._sketch, self._dead)
        return neutral.bit_count() <= _MOST_NEUTRAL * self.dead.size

    @functools.cached_property
    def _finished(self) -> Sketch:
        if not self._is_near_the_end:
            return self._sketch
        own, other = (pack(self.ownership * stone > _SURE) for stone in (self._mover, -self._mover))
        return finishing.finish(self._sketch, self._dead, (own, other))

    @functools.cached_property
    def _in_seki(self) -> int:
        """Chains that share a point which stayed empty, and those that share an eye with them."""
        if not self._is_near_the_end:
            return 0
        board = self._finished
        dead = self._dead_on(board)
        own, other = board.own & ~dead, board.other & ~dead
        shared = finishing.neutral_points(board, dead) & around(own) & around(other)
        found = 0
        for side, territory in zip((own, other), finishing.territories(board, dead), strict=True):
            for group in parts(around(shared) & side, side | territory):
                eyes = list(parts(group & territory, territory))
                if len(eyes) < 2 and sum(eyes).bit_count() <= life.MOST_POINTS_OF_ONE_EYE:
                    found |= group & side
        return found

    def _dead_on(self, board: Sketch) -> int:
        """The dead stones that finishing the game has left where they were."""
        changed = board.own ^ self._sketch.own | board.other ^ self._sketch.other
        return self._dead & ~changed

    def _area_of(self, board: Sketch) -> np.ndarray:
        return self._mover * dead_stones.area(board, self._dead_on(board), self.line.size)


def count(line: Line, predicted: np.ndarray | None = None) -> Count:
    """`predicted` is a network's ownership, 1 for Black, if there is one."""
    ownership = playouts.ownership(line.position(BLACK, komi=0))
    if predicted is not None:
        ownership += _NETWORK_SHARE * (predicted - ownership)
    return Count(line, *dead_stones.judge(line.board, ownership), predicted)


def chains(board: np.ndarray) -> Iterator[np.ndarray]:
    """Yields each chain of stones as bool[size, size]."""
    for stone in (1, -1):
        labels, number = scipy.ndimage.label(board == stone)
        yield from (labels == label for label in range(1, number + 1))
