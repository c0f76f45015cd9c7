"""The board's 8 symmetries, numbered 0 (the identity) to 7.

Bit 0 flips the rows, bit 1 flips the columns, and bit 2 then transposes.
"""

import math

import jax.numpy as jnp
from jax import Array

from zero.go import bitboard
from zero.go.position import Position

SYMMETRIES = 8


def inverse(symmetry: Array) -> Array:
    """Across a transposition, the two flips change places."""
    return jnp.where(symmetry & 4, 4 | (symmetry & 1) << 1 | (symmetry & 2) >> 1, symmetry)


def transform_grid(grid: Array, symmetry: Array) -> Array:
    """Transforms [size, size, ...]."""
    grid = jnp.where(symmetry & 1, grid[::-1], grid)
    grid = jnp.where(symmetry & 2, grid[:, ::-1], grid)
    return jnp.where(symmetry & 4, grid.swapaxes(0, 1), grid)


def transform_policy(policy: Array, symmetry: Array) -> Array:
    """Transforms [size * size + 1]. The pass stays last."""
    size = math.isqrt(policy.shape[0] - 1)
    return jnp.append(transform_grid(policy[:-1].reshape(size, size), symmetry), policy[-1])


def transform_position(position: Position, symmetry: Array) -> Position:
    def transform(points: Array) -> Array:  # uint32[..., size]
        grids = jnp.moveaxis(bitboard.unpack(points), (-2, -1), (0, 1))
        return bitboard.pack(jnp.moveaxis(transform_grid(grids, symmetry), (0, 1), (-2, -1)))

    sets = {name: transform(getattr(position, name)) for name in ("boards", "atari", "ko")}
    return position.replace(**sets)


def hashed(positions: Position, symmetry_seed: Array) -> Array:
    """A symmetry for each of B positions, int32[B].

    `symmetry_seed` is uint32[] or uint32[B]. The top three bits of a multiplicative hash are as
    good as a random draw, and need no key.
    """
    stones = positions.boards[:, 0].reshape(len(positions.moves), -1)
    digest = stones @ (2 * jnp.arange(stones.shape[1], dtype=jnp.uint32) + 1) + symmetry_seed
    return (digest * jnp.uint32(0x9E3779B1) >> 29).astype(jnp.int32)
