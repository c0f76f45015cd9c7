"""A 3x3 convolution by Winograd's algorithm (Lavin and Gray), for small boards on a CPU.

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


def is_faster(batch: int, size: int, channels: int) -> bool:
    """Whether to take Winograd's convolution, rather than the plain one, for such an output."""
    is_large = batch >= _SMALLEST_BATCH and channels >= _FEWEST_CHANNELS
    return devices.platform() == "cpu" and size <= _LARGEST_BOARD and is_large


def convolve(features: Array, kernel: Array, *arguments: Any, **options: Any) -> Array:
    """The `conv_general_dilated` of a 3x3 `nn.Conv`. It takes whichever way is faster."""
    batch, size = features.shape[:2]
    if is_faster(batch, size, kernel.shape[-1]):
        return from_points(by_transforms(to_points(features), kernel), batch)
    return jax.lax.conv_general_dilated(features, kernel, *arguments, **options)


def to_points(features: Array) -> Array:
    """[B, size, size, C] to [size, size, B * C], which has one long vector for each point."""
    return jax.lax.collapse(features.transpose(1, 2, 0, 3), 2)


def from_points(features: Array, batch: int) -> Array:
    """Undoes `to_points`."""
    return features.reshape(*features.shape[:2], batch, -1).transpose(2, 0, 1, 3)


def by_transforms(features: Array, kernel: Array) -> Array:
    """[size, size, B * C] and [3, 3, C, D] to [size, size, B * D], with zeros beyond the edge."""
    # These are two calls so that `runtime.hoisting` can move the first out of a search's loop.
    return _multiply(features, _transform_kernel(kernel, len(features)))


@jax.jit(static_argnums=1)
def _transform_kernel(kernel: Array, size: int) -> Array:
    """G kernel G', [(size + 2)^2, C, D]."""
    g = _evaluation_matrix(size + 2, terms=3)
    flat = np.kron(g, g).astype(kernel.dtype) @ kernel.reshape(9, -1)
    return flat.reshape(-1, *kernel.shape[2:])


@jax.jit
def _multiply(features: Array, kernels: Array) -> Array:
    size, points = len(features), len(features) + 2
    a = _evaluation_matrix(points, terms=size).T.astype(features.dtype)
    # The first and last columns of B would only meet the zeros beyond the edge.
    b = np.linalg.inv(_evaluation_matrix(points, terms=points)).T[:, 1:-1].astype(features.dtype)
    boards = _along_rows(b, _along_columns(b, features))
    products = boards.reshape(points**2, -1, kernels.shape[1]) @ kernels
    return _along_rows(a, _along_columns(a, products.reshape(points, points, -1)))


def _along_rows(matrix: np.ndarray, grids: Array) -> Array:
    """[m, n] times [n, columns, N] gives [m, columns, N]."""
    flat = jnp.matmul(matrix, grids.reshape(len(grids), -1))
    return flat.reshape(len(matrix), *grids.shape[1:])


def _along_columns(matrix: np.ndarray, grids: Array) -> Array:
    """[m, n] times [rows, n, N] gives [rows, m, N]."""
    return jnp.matmul(np.broadcast_to(matrix, (len(grids), *matrix.shape)), grids)


def _evaluation_matrix(points: int, terms: int) -> np.ndarray:
    """Evaluates a polynomial at the tangents of equally spaced angles, [points, terms].

    Each row is scaled by a power of its angle's cosine. These points keep rounding errors small.
    """
    angles, powers = np.pi * np.arange(points)[:, None] / points, np.arange(terms)
    return np.sin(angles) ** powers * np.cos(angles) ** powers[::-1]
