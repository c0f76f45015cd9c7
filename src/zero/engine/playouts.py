"""Who owns each point, as quick random games from the position tell it. No network takes part."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.engine import compiling
from zero.go import bitboard, scoring
from zero.go import position as rules
from zero.go.position import Position

_PLAYOUTS = 24
_CAPTURE_LOGIT, _ESCAPE_LOGIT = 3.0, 2.0  # Other moves have 0.
_LARGEST_SACRIFICE = 3  # Stones. The fights that need larger ones are searched in `life.py`.


def ownership(position: Position) -> np.ndarray:
    """The mean final owner, 1 for Black: float32[size, size]."""
    return np.asarray(compiling.program(_play_out, position)(position)).mean(axis=0)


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
