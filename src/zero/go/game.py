"""A whole game: a position, and the past that superko needs."""

import dataclasses
import math
import numbers

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from zero.errors import ZeroError
from zero.go import bitboard, scoring, superko
from zero.go import position as rules
from zero.go.position import BLACK, WHITE, Position
from zero.limits import MAX_SIZE, MIN_SIZE


class State(struct.PyTreeNode):
    """A game so far. Its fields are private: read it through `Go`."""

    position: Position  # with `ko` widened to positional superko
    past: Array  # uint32[3, max_moves]: a fingerprint of each board so far

    def batched_position(self) -> Position:
        """The positions of a batch of games, for code that would misread a single one."""
        if self.position.moves.ndim != 1:
            raise ZeroError("expected a batch of games, as jax.vmap makes, with one leading axis")
        return self.position


@dataclasses.dataclass(frozen=True)
class Go:
    """Go with area scoring, no suicide and positional superko.

    Each method takes one game and works under `jit` and `vmap`. An action is
    `row * size + column`, with row 0 on top; `size * size` passes.
    """

    size: int = 9
    komi: float = 7.5

    def __post_init__(self) -> None:
        if not isinstance(self.size, numbers.Integral) or not MIN_SIZE <= self.size <= MAX_SIZE:
            raise ZeroError(f"the board size must be {MIN_SIZE} to {MAX_SIZE}, not {self.size!r}")
        if not math.isfinite(self.komi):
            raise ZeroError(f"komi must be a finite number, not {self.komi}")

    def init(
        self,
        *,
        black: ArrayLike | None = None,
        white: ArrayLike | None = None,
        to_play: ArrayLike = BLACK,
        komi: ArrayLike | None = None,
    ) -> State:
        """A new game. `black` and `white` are setup stones, each bool[size, size]."""
        stones = jnp.stack([self._pack(black), self._pack(white)])
        is_empty = black is None and white is None
        if not is_empty and not isinstance(stones, jax.core.Tracer):
            _check_setup(stones)
        komi = jnp.asarray(self.komi if komi is None else komi, jnp.float32)
        return _init(stones, _colour(to_play), komi, is_empty)

    def step(self, state: State, action: ArrayLike) -> State:
        """Plays an action. A finished game stays as it is.

        Traced code can't raise an error, so choose from `legal_actions`. A move that repeats a
        board is played anyway, because real records hold such moves. Other illegal actions pass.
        """
        return _step(state, jnp.asarray(action, jnp.int32))

    def with_turn(self, state: State, to_play: ArrayLike) -> State:
        """The same game with `to_play`, BLACK or WHITE, to move."""
        return _with_superko(state.position.replace(to_play=_colour(to_play)), state.past)

    def legal_actions(self, state: State) -> Array:
        """bool[size * size + 1], superko included."""
        return _legal_actions(state.position)

    def observe(self, state: State) -> Array:
        """AlphaGo Zero's input, bool[size, size, 17].

        The mover's and the opponent's stones on the last 8 boards, newest first, then a plane
        that is set when Black moves.
        """
        return _observe(state.position)

    def is_terminal(self, state: State) -> Array:
        """Whether both sides have passed in turn, or 2 * size * size moves were played."""
        return rules.is_terminal(state.position)

    def to_play(self, state: State) -> Array:
        """BLACK or WHITE."""
        return state.position.to_play

    def board(self, state: State) -> Array:
        """float32[size, size]: 1 for a black stone, -1 for a white one, else 0."""
        return scoring.ownership(state.position.boards[0])

    def ownership(self, state: State) -> Array:
        """float32[size, size]: 1 in Black's area, -1 in White's, else 0."""
        return scoring.ownership(_areas(state.position.boards[0]))

    def score(self, state: State) -> Array:
        """Black's area minus White's, minus komi. Zero is a draw."""
        return scoring.score(_areas(state.position.boards[0]), state.position.komi)

    def _pack(self, stones: ArrayLike | None) -> Array:
        if stones is None:
            return jnp.zeros(self.size, jnp.uint32)
        grid = jnp.asarray(stones, bool)
        if grid.shape != (self.size, self.size):
            raise ZeroError(f"setup stones must be {self.size}x{self.size}, not {grid.shape}")
        return bitboard.pack(grid)


def _colour(to_play: ArrayLike) -> Array:
    if isinstance(to_play, numbers.Number | str) and to_play not in (BLACK, WHITE):
        raise ZeroError(f"to_play must be BLACK ({BLACK}) or WHITE ({WHITE}), not {to_play!r}")
    return jnp.asarray(to_play, jnp.int32)


def _check_setup(stones: Array) -> None:
    if jnp.any(stones[BLACK] & stones[WHITE]):
        raise ZeroError("the setup has a black and a white stone on one point")
    if jnp.any(breathing(stones) != stones):
        raise ZeroError("the setup has a chain with no liberty")


# These are jitted so that plain calls don't compile their loops again each time.
_areas = jax.jit(scoring.areas)
_legal_actions = jax.jit(rules.legal_actions)
_observe = jax.jit(rules.paper_planes)


@jax.jit
def breathing(stones: Array) -> Array:
    """The stones among uint32[2, size] whose chain has a liberty."""
    empty = bitboard.complement(bitboard.union(stones))
    return bitboard.flood(bitboard.adjacent(empty, stones), stones)


def begin(position: Position) -> State:
    """A game that starts from this position."""
    return State(position, superko.start(position))


@jax.jit(static_argnums=3)
def _init(stones: Array, to_play: Array, komi: Array, is_empty: bool) -> State:
    return begin(rules.set_up(stones, to_play, komi, stones[BLACK] if is_empty else None))


@jax.jit
def _with_superko(position: Position, past: Array) -> State:
    return State(position.replace(ko=superko.repeating_points(position, past)), past)


@jax.jit
def _step(state: State, action: Array) -> State:
    is_over = rules.is_terminal(state.position)
    played = rules.play(state.position, action)
    position = jax.tree.map(lambda old, new: jnp.where(is_over, old, new), state.position, played)
    return _with_superko(position, superko.remember(state.past, position))
