"""What a count means for the side to move: whether the game is over, and which moves matter."""

import dataclasses

import numpy as np
import scipy

from zero.engine.count import Count, chains
from zero.go.position import BLACK

NEARLY_OVER = 0.1  # The share of the board that may be unsettled at a pass.
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


@dataclasses.dataclass(frozen=True)
class Turn:
    count: Count
    colour: int
    komi: float
    is_strict: bool  # whether the referee counts every stone as alive

    @property
    def opponent_passed(self) -> bool:
        return self.count.line.has_passed(1 - self.colour)

    @property
    def _sign(self) -> int:
        return 1 if self.colour == BLACK else -1

    def lead(self) -> float:
        """The mover's lead if both sides passed now."""
        line = self.count.line
        ended = line.play(self.colour, line.size**2).play(1 - self.colour, line.size**2)
        return self._sign * dataclasses.replace(self.count, line=ended).score(self.komi)

    def expected_lead(self) -> float:
        return self._sign * self.count.expected_lead(self.komi, self.colour)

    def is_nearly_over(self) -> bool:
        return (self.count.unsettled & ~self._in_seki()).mean() <= NEARLY_OVER

    def must_capture(self) -> bool:
        return self.is_strict and bool(self._dead_opponents().any())

    def own_area(self) -> np.ndarray:
        """The moves inside the mover's own area, bool[actions]."""
        return np.append(self.count.area == self._sign, False)

    def spoils_a_seki(self) -> np.ndarray:
        """The moves on a seki's shared liberties and in its eyes, bool[actions]."""
        return np.append(self.count.seki_liberties, False)

    def useful_moves(self) -> np.ndarray:
        """The moves that may still change the count, bool[actions]."""
        points = self.count.unsettled & ~self._own_eyes()
        if self.must_capture():
            if (killing := self.count.killing_moves(self._sign)).any():
                return np.append(killing, False)
            points = points | scipy.ndimage.binary_dilation(self._dead_opponents())
        return np.append(points & (self.count.line.board == 0), False) & ~self.spoils_a_seki()

    def _own_eyes(self) -> np.ndarray:
        """The points with one of the mover's chains all round. Filling one connects nothing."""
        board = self.count.line.board
        eyes = np.zeros_like(board, bool)
        for chain in chains(board * (board == self._sign)):
            eyes |= scipy.ndimage.binary_erosion(chain, _NEIGHBOURS, border_value=1)
        return eyes

    def _in_seki(self) -> np.ndarray:
        return self.count.seki | self.count.seki_liberties

    def _dead_opponents(self) -> np.ndarray:
        return self.count.dead & (self.count.line.board == -self._sign)
