"""A game as records and GUIs give it: one move at a time, on the host.

Unlike a `Go` game it never ends, either colour may move, and a repeat is accepted.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import jax
import numpy as np
from jax import Array

from zero.errors import ZeroError
from zero.go import sketch, superko
from zero.go.coordinates import vertex
from zero.go.game import Go
from zero.go.position import BLACK, WHITE, Position, legal_actions, max_moves, play
from zero.go.rule_sets import CHINESE, RuleSet
from zero.limits import HISTORY

_TURNS_SEEN = 4  # after a handicap. Later, a player may move twice in a real game's analysis.


class Move(NamedTuple):
    colour: int
    action: int


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Line:
    """A board and the moves that led to it. It is immutable, and `previous` undoes a move."""

    _position: Position  # NumPy arrays; knows simple ko
    _fingerprint: np.ndarray  # uint32[3]
    rules: RuleSet
    previous: "Line | None" = None
    move: Move | None = None  # what led here from `previous`; None for setup stones
    moves: int = 0  # so far, passes included

    @classmethod
    def empty(cls, size: int, rules: RuleSet = CHINESE) -> Self:
        state = jax.device_get(Go(size).init())
        return cls(state.position, state.past[:, 0], rules)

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
        return Line(state.position, state.past[:, 0], self.rules, self, None, self.moves)

    def play(self, colour: int, action: int) -> "Line":
        """Refuses only a move on an occupied point, and a suicide that the rules forbid."""
        before = self._position.replace(to_play=np.int32(colour))
        after, fingerprint = jax.device_get(_play(before, np.int32(action)))
        if after.passes and action != self.size**2:
            if self.board.flat[action] or not self.rules.allows_suicide:
                cause = "is occupied" if self.board.flat[action] else "is suicide"
                raise ZeroError(f"{vertex(action, self.size)} {cause}")
            emptied = self.set_up(self._after_suicide(colour, action), 1 - colour)
            after, fingerprint = emptied._position, emptied._fingerprint
        return Line(after, fingerprint, self.rules, self, Move(colour, action), self.moves + 1)

    def _after_suicide(self, colour: int, action: int) -> np.ndarray:
        board, is_played = self.board, np.arange(self.size**2).reshape(self.size, -1) == action
        friends = sketch.pack(is_played | (board == (1 if colour == BLACK else -1)))
        return board * ~sketch.unpack(sketch.flood(sketch.pack(is_played), friends), self.size)

    def under(self, rules: RuleSet) -> "Line":
        """The same moves, with other rules."""
        line = None
        for each in reversed(list(self.backwards())):
            line = dataclasses.replace(each, rules=rules, previous=line)
        assert line is not None
        return line

    def legal_actions(self, colour: int) -> np.ndarray:
        """bool[actions]: the moves that a search would consider, which respects superko."""
        return np.asarray(_legal_actions(self.position(colour, komi=0)))

    def retakes_ko(self, colour: int, action: int) -> bool:
        """Whether the move would at once take back a ko that the last move took."""
        row, column = divmod(action, self.size)
        is_ko = row < self.size and self._position.ko[row] >> column & 1
        return bool(is_ko) and colour == self.to_play

    def has_passed(self, colour: int) -> bool:
        """Whether the last move was a pass by this colour."""
        return self.move == (colour, self.size**2)

    @property
    def has_two_passes(self) -> bool:
        last = [line.move and line.move.action for line in itertools.islice(self.backwards(), 2)]
        return last == [self.size**2] * 2

    def stones_placed(self) -> tuple[int, int]:
        """How many stones Black and White have put on the board, captured ones included."""
        placed = [0, 0]
        for line in self.backwards():
            if line.move is not None:
                placed[line.move.colour] += line.move.action != self.size**2
            elif line.previous is not None:
                added = line.board * (line.board != line.previous.board)
                placed = [placed[BLACK] + np.sum(added > 0), placed[WHITE] + np.sum(added < 0)]
        return int(placed[BLACK]), int(placed[WHITE])

    def handicap(self) -> int:
        """Black's stones before White plays one, whether they were set up or played."""
        lines = list(self.backwards())[::-1]
        before = list(itertools.takewhile(lambda line: not line._is_white_stone(), lines))
        # A GUI sets up any other position by playing its stones, which don't then take turns.
        turns = [line.move and line.move.colour for line in lines[len(before) :][:_TURNS_SEEN]]
        if any(one == other for one, other in itertools.pairwise(turns)):
            return 0
        board = before[-1].board
        return int(board.sum()) if board.sum() > 1 and board.min() == 0 else 0

    def _is_white_stone(self) -> bool:
        """Whether the last move put a white stone on the board."""
        return self.move is not None and self.move.colour == WHITE and not self.has_passed(WHITE)

    def compensation(self) -> int:
        """White's points for the handicap, beside the komi."""
        return self.rules.compensation(self.handicap())

    def area_komi(self, komi: float, to_play: int) -> float:
        """The komi at which counting area, as networks do, gives this line's result.

        Territory and prisoners come to the area less the stones placed. Until someone passes, the
        side to move has an even chance of placing one more stone than the other.
        """
        komi += self.compensation()
        if not self.rules.counts_territory:
            return komi
        black, white = self.stones_placed()
        to_come = 0 if self.has_passed(1 - to_play) else 0.5 if to_play == BLACK else -0.5
        return komi + black - white + to_come

    def position(self, to_play: int, komi: float, *, pass_ends_game: bool = False) -> Position:
        """What a search starts from: an unfinished position that knows superko.

        With `pass_ends_game`, passing in answer to a pass counts every stone as alive. Without
        it, the search plays on as if to settle which of them are dead.
        """
        most = self.size**2 + 0.5  # A larger komi could not change the result.
        position = self._position.replace(
            to_play=np.int32(to_play),
            komi=np.float32(np.clip(self.area_komi(komi, to_play), -most, most)),
            moves=np.int32(_short_of_the_limit(self.moves, self.size)),
            passes=np.int32(pass_ends_game and self.has_passed(1 - to_play)),
        )
        past = np.array([line._fingerprint for line in self.backwards()])
        # The past is repeated to fill one of a few lengths, so that few shapes are compiled.
        longest = max_moves(self.size)
        length = longest << max(0, math.ceil(math.log2(len(past) / longest)))
        ko = _repeating_points(position, np.resize(past, (length, 3)).T)
        return position.replace(ko=np.asarray(ko))


def _short_of_the_limit(moves: int, size: int) -> int:
    """The count of moves wraps round, but not so far that the position seems to have no past."""
    lowest = min(HISTORY, size**2 // 2)
    return moves if moves < lowest else lowest + (moves - lowest) % (size**2 - lowest)


_legal_actions = jax.jit(legal_actions)
_repeating_points = jax.jit(superko.repeating_points)


@jax.jit
def _play(position: Position, action: Array) -> tuple[Position, Array]:
    after = play(position, action)
    return after, superko.fingerprint(after.boards[0])
