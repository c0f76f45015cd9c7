"""A game as records and GUIs give it: one move at a time, on the host.

Unlike a `Go` game it never ends, either colour may move, and a repeat is accepted.
"""

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import jax
import numpy as np
from jax import Array

from zero.errors import ZeroError
from zero.go import position as rules
from zero.go import superko
from zero.go.coordinates import vertex
from zero.go.game import Go
from zero.go.position import BLACK, WHITE, Position
from zero.limits import HISTORY


class Move(NamedTuple):
    colour: int
    action: int


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Line:
    """A board and the moves that led to it. It is immutable, and `previous` undoes a move."""

    _position: Position  # NumPy arrays; knows simple ko
    _fingerprint: np.ndarray  # uint32[3]
    previous: "Line | None" = None
    move: Move | None = None  # what led here from `previous`; None for setup stones
    moves: int = 0  # so far, passes included

    @classmethod
    def empty(cls, size: int) -> Self:
        state = jax.device_get(Go(size).init())
        return cls(state.position, state.past[:, 0])

    @property
    def size(self) -> int:
        return self._position.size

    @property
    def to_play(self) -> int:
        """Whose turn it would normally be."""
        return int(self._position.to_play)

    @property
    def board(self) -> np.ndarray:
        """int[size, size]: 1 for a black stone, -1 for a white one, else 0."""
        stones = (np.asarray(self._position.boards)[0, :, :, None] >> np.arange(self.size)) & 1
        return stones[BLACK] - stones[WHITE]

    def backwards(self) -> Iterator["Line"]:
        """This line, then each earlier one."""
        line: Line | None = self
        while line is not None:
            yield line
            line = line.previous

    def set_up(self, board: np.ndarray, to_play: int) -> "Line":
        """Replaces the stones with those of `board`, which is laid out like `Line.board`."""
        state = Go(self.size).init(black=board > 0, white=board < 0, to_play=to_play)
        state = jax.device_get(state)
        return Line(state.position, state.past[:, 0], self, None, self.moves)

    def play(self, colour: int, action: int) -> "Line":
        """Plays a move. Only suicide and a move on an occupied point are refused."""
        before = self._position.replace(to_play=np.int32(colour))
        after, fingerprint = jax.device_get(_play(before, np.int32(action)))
        if after.passes and action != self.size**2:
            cause = "is occupied" if self.board.flat[action] else "is suicide"
            raise ZeroError(f"{vertex(action, self.size)} {cause}")
        return Line(after, fingerprint, self, Move(colour, action), self.moves + 1)

    def retakes_ko(self, colour: int, action: int) -> bool:
        """Whether the move would at once take back a ko that the last move took."""
        row, column = divmod(action, self.size)
        is_ko = row < self.size and self._position.ko[row] >> column & 1
        return bool(is_ko) and colour == self.to_play

    def has_passed(self, colour: int) -> bool:
        """Whether the last move was a pass by this colour."""
        return self.move == (colour, self.size**2)

    def position(self, to_play: int, komi: float, *, pass_ends_game: bool = False) -> Position:
        """What a search starts from: an unfinished position that knows superko.

        With `pass_ends_game`, passing in answer to a pass counts every stone as alive. Without
        it, the search plays on as if to settle which of them are dead.
        """
        position = self._position.replace(
            to_play=np.int32(to_play),
            komi=np.float32(komi),
            moves=np.int32(_short_of_the_limit(self.moves, self.size)),
            passes=np.int32(pass_ends_game and self.has_passed(1 - to_play)),
        )
        past = np.array([line._fingerprint for line in self.backwards()])
        # The past is repeated to fill one of a few lengths, so that few shapes are compiled.
        longest = rules.max_moves(self.size)
        length = longest << max(0, math.ceil(math.log2(len(past) / longest)))
        ko = _repeating_points(position, np.resize(past, (length, 3)).T)
        return position.replace(ko=np.asarray(ko))


def _short_of_the_limit(moves: int, size: int) -> int:
    """The count of moves wraps round, but not so far that the position seems to have no past."""
    lowest = min(HISTORY, size**2 // 2)
    return moves if moves < lowest else lowest + (moves - lowest) % (size**2 - lowest)


_repeating_points = jax.jit(superko.repeating_points)


@jax.jit
def _play(position: Position, action: Array) -> tuple[Position, Array]:
    after = rules.play(position, action)
    return after, superko.fingerprint(after.boards[0])
