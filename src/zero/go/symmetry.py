"""The board's 8 symmetries, numbered 0 (the identity) to 7.

Bit 0 flips the rows, bit 1 flips the columns, and bit 2 then transposes.
"""

import math

import jax.numpy as jnp
from jax import Array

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
