"""A 3x3 convolution by Winograd's algorithm (Lavin and Gray 2016), for small boards on a CPU.

The whole board is one tile: the output is `A [(G kernel G') * (B board B')] A'`. On 9x9 that takes
121 products of channel matrices where the plain convolution takes 729. Every step is one dense
matrix product, so the program is small and compiles quickly.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.runtime import devices

# Rounding errors grow tenfold with every two lines. On 9x9 they are 3e-5 of a typical output.
_LARGEST_BOARD = 9
# Below these, the transforms cost as much as they save.
_SMALLEST_BATCH, _FEWEST_CHANNELS = 32, 32


def convolve(features: Array, kernel: Array, *arguments: Any, **options: Any) -> Array:
    """The `conv_general_dilated` of a 3x3 `nn.Conv`. It takes whichever way is faster."""
    batch, size = features.shape[:2]
    is_large = batch >= _SMALLEST_BATCH and kernel.shape[-1] >= _FEWEST_CHANNELS
    if devices.platform() == "cpu" and size <= _LARGEST_BOARD and is_large:
        return by_transforms(features, kernel)
    return jax.lax.conv_general_dilated(features, kernel, *arguments, **options)


def by_transforms(features: Array, kernel: Array) -> Array:
    """[B, size, size, C] and [3, 3, C, D] to [B, size, size, D], with zeros beyond the edge."""
    # These are two calls so that `runtime.hoisting` can move the first out of a search's loop.
    return _multiply(features, _transform_kernel(kernel, features.shape[1]))


@jax.jit(static_argnums=1)
def _transform_kernel(kernel: Array, size: int) -> Array:
    """G kernel G', [(size + 2)^2, C, D]."""
    g = _evaluation_matrix(size + 2, terms=3)
    flat = np.kron(g, g).astype(kernel.dtype) @ kernel.reshape(9, -1)
    return flat.reshape(-1, *kernel.shape[2:])


@jax.jit
def _multiply(features: Array, kernels: Array) -> Array:
    batch, size, _, channels = features.shape
    points = size + 2
    a = _evaluation_matrix(points, terms=size).T
    # The first and last columns would only meet the zeros beyond the edge.
    b = np.linalg.inv(_evaluation_matrix(points, terms=points)).T[:, 1:-1]
    boards = _on_both_axes(b, features.transpose(1, 2, 0, 3).reshape(size, size, -1))
    products = boards.reshape(-1, batch, channels) @ kernels
    output = _on_both_axes(a, products.reshape(points, points, -1))
    return output.reshape(size, size, batch, -1).transpose(2, 0, 1, 3)


def _on_both_axes(matrix: np.ndarray, grids: Array) -> Array:
    """matrix grid matrix', from [m, n] and [n, n, N] to [m, m, N]. It transposes nothing."""
    (m, n), matrix = matrix.shape, matrix.astype(grids.dtype)
    rows = jnp.matmul(matrix, grids.reshape(n, -1)).reshape(m, n, -1)
    return jnp.matmul(np.broadcast_to(matrix, (m, m, n)), rows)


def _evaluation_matrix(points: int, terms: int) -> np.ndarray:
    """Evaluates a polynomial at the tangents of equally spaced angles, [points, terms].

    Each row is scaled by a power of its angle's cosine. These points keep rounding errors small.
    """
    angles, powers = np.pi * np.arange(points)[:, None] / points, np.arange(terms)
    return np.sin(angles) ** powers * np.cos(angles) ** powers[::-1]
