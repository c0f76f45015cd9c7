"""The count at the end of a game between people: which stones are dead, and who owns what.

Quick games are played out from the position, and a chain is dead if its points mostly go to the
other side. No network takes part, so any model judges any board alike.
"""

import dataclasses
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
import scipy  # It imports `ndimage` on first use, which a first move doesn't need.
from jax import Array

from zero.engine import compiling
from zero.go import bitboard, scoring
from zero.go import position as rules
from zero.go.line import Line
from zero.go.position import BLACK, Position

_PLAYOUTS = 64
_CAPTURE_LOGIT, _ESCAPE_LOGIT = 3.0, 2.0  # Other moves have 0.
_LARGEST_SACRIFICE = 3  # Stones. Enough to kill most eye shapes, and too few to spoil most sekis.
_SURE = 0.6  # The mean ownership from which a point is settled.


@dataclasses.dataclass(frozen=True)
class Count:
    """Each grid is [size, size]. Owners are 1 for Black and -1 for White."""

    dead: np.ndarray  # bool
    seki: np.ndarray  # bool: live stones beside a point that neither side can safely fill
    area: np.ndarray  # owners, once the dead stones are gone
    ownership: np.ndarray  # the mean owner at the end of the playouts

    @property
    def unsettled(self) -> np.ndarray:
        return self.area * self.ownership < _SURE

    def score(self, komi: float) -> float:
        """Black's lead in points."""
        return round(int(self.area.sum()) - komi, 4)

    def disputed(self, board: np.ndarray, points: list[int]) -> "Count":
        """The count once each chain at these points has changed between dead and alive."""
        dead = self.dead.copy()
        for chain in chains(board):
            dead[chain] ^= np.isin(np.flatnonzero(chain), points).sum() % 2 == 1
        area = _area_without(dead, board)
        return dataclasses.replace(self, dead=dead, area=area)


def count(line: Line) -> Count:
    position = line.position(BLACK, komi=0)
    owners = np.asarray(compiling.program(_play_out, position)(position))  # [playouts, size, size]
    ownership, board = owners.mean(axis=0), line.board
    by_shared_point = scipy.ndimage.binary_dilation(
        (board == 0) & ((owners == 0).mean(axis=0) > 0.5)
    )
    dead, seki = np.zeros((2, *board.shape), bool)
    for chain in chains(board):
        dead[chain] = (ownership * board)[chain].mean() < 0
        seki[chain] = by_shared_point[chain].any()
    area = _area_without(dead, board)
    return Count(dead, seki & ~dead, area, ownership)


def chains(board: np.ndarray) -> Iterator[np.ndarray]:
    """Yields each chain of stones as bool[size, size]."""
    for stone in (1, -1):
        labels, number = scipy.ndimage.label(board == stone)
        yield from (labels == label for label in range(1, number + 1))


def _area_without(dead: np.ndarray, board: np.ndarray) -> np.ndarray:
    alive = np.where(dead, 0, board).astype(np.int32)
    return np.asarray(compiling.program(_owners, alive)(alive), int)


def _owners(board: Array) -> Array:
    return scoring.ownership(scoring.areas(bitboard.pack(jnp.stack([board > 0, board < 0]))))


def _play_out(position: Position) -> Array:
    """The final owners in each playout. Each colour starts half of them."""
    size = position.size
    position = position.replace(ko=jnp.zeros_like(position.ko))
    games = jax.vmap(lambda number: position.replace(to_play=number % 2))(jnp.arange(_PLAYOUTS))

    def goes_on(carry: tuple[Position, Array, Array]) -> Array:
        return jnp.any(carry[0].passes < 2) & (carry[2] < 3 * size * size)

    def move(carry: tuple[Position, Array, Array]) -> tuple[Position, Array, Array]:
        games, avoided, turn = carry
        keys = jax.random.split(jax.random.key(turn), _PLAYOUTS)
        return *jax.vmap(_try_move)(games, avoided, keys), turn + 1

    avoided = jnp.zeros((_PLAYOUTS, 2, size), jnp.uint32)
    games, _, _ = jax.lax.while_loop(goes_on, move, (games, avoided, jnp.int32(0)))
    return jax.vmap(lambda stones: scoring.ownership(scoring.areas(stones)))(games.boards[:, 0])


def _try_move(position: Position, avoided: Array, key: Array) -> tuple[Position, Array]:
    """Plays a random move that fills no eye of the mover's, or passes if there is none.

    A move that puts a large chain into atari is taken back, and joins the mover's `avoided`
    points, uint32[2, size], until the next capture.
    """
    size, colour = position.size, position.to_play
    own, other = rules.mover_first(position.boards[0], colour)
    # An eye has nothing around it but friends that are in no danger.
    points = bitboard.adjacent(
        bitboard.complement(own & ~position.atari), rules.legal_points(position) & ~avoided[colour]
    )
    captures, escapes = bitboard.unpack(
        bitboard.adjacent(jnp.stack([other, own]) & position.atari, points)
    )
    logits = _CAPTURE_LOGIT * captures + _ESCAPE_LOGIT * escapes
    drawn = jax.random.categorical(
        key, jnp.where(bitboard.unpack(points), logits, -jnp.inf).ravel()
    )
    action = jnp.where(jnp.any(points != 0), drawn, size * size)

    after, stone = rules.play(position, action), bitboard.single(action, size)
    has_captured = jnp.any(after.boards[0, 1 - colour] != other)
    in_atari = bitboard.count(bitboard.flood(stone & after.atari, after.boards[0, colour]))
    is_blunder = ~has_captured & (in_atari > _LARGEST_SACRIFICE)
    avoided = avoided.at[colour].set(avoided[colour] | jnp.where(is_blunder, stone, 0))
    stays = is_blunder | (position.passes >= 2)
    after = jax.tree.map(lambda old, new: jnp.where(stays, old, new), position, after)
    return after, jnp.where(has_captured, 0, avoided)
