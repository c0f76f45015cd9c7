"""Area scoring, as in the Tromp-Taylor rules: every stone on the board counts as alive."""

import jax.numpy as jnp
from jax import Array

from zero.go import bitboard
from zero.go.position import BLACK, WHITE, Position


def areas(stones: Array) -> Array:
    """Each colour's stones and the empty points that reach only those. uint32[2, size]."""
    empty = jnp.broadcast_to(bitboard.complement(bitboard.union(stones)), stones.shape)
    reached = bitboard.flood(bitboard.adjacent(stones, empty), empty)
    return stones | reached & ~reached[::-1]


def areas_if(is_needed: Array, position: Position) -> Array:
    """The position's `areas` if they are needed. Otherwise they are empty, which is faster."""
    return areas(jnp.where(is_needed, position.boards[0], 0))


def score(area: Array, komi: Array) -> Array:
    """Black's lead in points, float32[...], from areas uint32[..., 2, size]."""
    points = bitboard.count(area)
    return points[..., BLACK] - points[..., WHITE] - komi


def ownership(area: Array) -> Array:
    """float32[size, size]: 1 in the first of the two areas, -1 in the second, else 0."""
    first, second = bitboard.unpack(area).astype(jnp.float32)
    return first - second
