"""Positional superko, without trying every move against every past board.

A board's *fingerprint* is three words: the sum of a key for each black stone, the same for
White, and a hash of the whole board. A move never removes the mover's stones, so it can only
recreate a board on which the mover had today's stones and one more. The mover's sums then differ
by one key, and a key's low bits name its point. Only those few points are played out.

A repeat is never missed. A legal move is refused only if all three words collide, at least two
of them by chance: about once in 2**64 comparisons.
"""

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import bitboard
from zero.go.position import BLACK, WHITE, Position, max_moves, mover_first, place, playable_points

_POINT_BITS = 9  # Enough to number 19 * 19 points.
_ROW_BITS = 19


def _scramble(word: Array) -> Array:
    # Stored games in progress hold fingerprints: other constants need a new run format.
    for multiplier in (0x9E3779B1, 0x85EBCA6B):
        word = (word + 1) * jnp.uint32(multiplier)
        word ^= word >> 15
    return word


def _key(point: Array) -> Array:
    return _scramble(point) << _POINT_BITS | point


def fingerprint(stones: Array) -> Array:
    """uint32[2, size] to uint32[3]."""
    size = stones.shape[-1]
    keys = _key(jnp.arange(size * size, dtype=jnp.uint32).reshape(size, size))
    sums = jnp.sum(jnp.where(bitboard.unpack(stones), keys, 0), axis=(1, 2), dtype=jnp.uint32)
    row_numbers = jnp.arange(2 * size, dtype=jnp.uint32).reshape(2, size)
    rows = _scramble(_scramble(row_numbers << _ROW_BITS | stones))
    return jnp.append(sums, jnp.sum(rows, dtype=jnp.uint32))


def start(position: Position) -> Array:
    """The past of a new game, uint32[3, max_moves]: its first board throughout."""
    return jnp.tile(fingerprint(position.boards[0])[:, None], max_moves(position.size))


def remember(past: Array, position: Position) -> Array:
    """Adds the position's board to the past."""
    return past.at[:, position.moves].set(fingerprint(position.boards[0]), mode="drop")


@jax.named_scope("superko")
def repeating_points(position: Position, past: Array) -> Array:
    """The points where the mover's stone would recreate a past board, uint32[size]."""
    size, to_play = position.size, position.to_play
    differences = past - fingerprint(position.boards[0])[:, None]
    extra = jnp.where(to_play == BLACK, differences[BLACK], differences[WHITE])  # [max_moves]
    point = extra & (1 << _POINT_BITS) - 1
    suspects = jnp.where(extra == _key(point), point.astype(jnp.int32), -1)

    def try_suspect(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        suspect, repeating = carry
        stone = bitboard.single(suspect, size) & playable_points(position)
        words = fingerprint(mover_first(jnp.stack(place(position, stone)), to_play))
        is_repeat = jnp.any((past[0] == words[0]) & (past[1] == words[1]) & (past[2] == words[2]))
        next_suspect = jnp.max(jnp.where(suspects < suspect, suspects, -1))
        return next_suspect, repeating | jnp.where(is_repeat, stone, 0)

    first = (jnp.max(suspects), jnp.zeros(size, jnp.uint32))
    return jax.lax.while_loop(lambda carry: carry[0] >= 0, try_suspect, first)[1]
