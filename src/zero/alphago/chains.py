"""What is true of the chain at every point, now or after a move there. P is the points."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import bitboard
from zero.go import position as rules
from zero.go.position import Position


class Outcomes(NamedTuple):
    """Of a move at each point, int32[P]. All are 0 where the move is illegal."""

    captured: Array  # stones
    stones: Array  # of the chain that it makes
    liberties: Array  # of that chain


def points(size: int) -> Array:
    """Each point as a set, uint32[P, size]."""
    return jax.vmap(bitboard.single, (0, None))(jnp.arange(size * size), size)


def at_each_point(stones: Array) -> tuple[Array, Array]:
    """The chains of uint32[2, size], as uint32[P, size], and their liberties, int32[P]."""
    each = points(stones.shape[-1])
    is_black = jnp.any(each & stones[0] != 0, axis=-1, keepdims=True)
    friends = jnp.where(is_black, stones[0], stones[1])
    members = bitboard.flood(each & friends, friends)
    empty = bitboard.complement(bitboard.union(stones))
    return members, bitboard.count(bitboard.adjacent(members, empty))


def after_each_move(position: Position) -> Outcomes:
    moves = points(position.size) & rules.legal_points(position)
    own, other = jax.vmap(rules.place, (None, 0))(position, moves)
    chain = bitboard.flood(moves, own)
    return Outcomes(
        captured=bitboard.count(bitboard.union(position.boards[0]) & ~(own | other)),
        stones=bitboard.count(chain),
        liberties=bitboard.count(bitboard.adjacent(chain, bitboard.complement(own | other))),
    )


def sensible_points(position: Position) -> Array:
    """Legal points that are no eye of the mover's, uint32[size].

    An eye has only friends beside it, none of them in atari, and at most one enemy on its
    diagonals: none at the edge.
    """
    size = position.size
    own, other = rules.mover_first(position.boards[0], position.to_play)
    legal = rules.legal_points(position)
    is_open = bitboard.adjacent(bitboard.complement(own & ~position.atari), legal)
    above, below, *_ = bitboard.shifts(other)
    a, b, c, d = above >> 1, above << 1, below >> 1, below << 1
    inner = jnp.pad(jnp.full(size - 2, (1 << size - 1) - 2, jnp.uint32), 1)
    is_false = a & b | c & d | (a | b) & (c | d) | (a | b | c | d) & ~inner
    return is_open | legal & is_false


def sensible_actions(position: Position) -> Array:
    """bool[P + 1]: the `sensible_points`, or else the pass."""
    sensible = bitboard.unpack(sensible_points(position)).ravel()
    return jnp.append(sensible, ~sensible.any())
