"""A 3x3 convolution by Winograd's algorithm (Lavin and Gray), for small boards on a CPU.

The whole board is one tile: the output is `A [(G kernel G') * (B board B')] A'`. On 9x9 that takes
144 products of channel matrices where the plain convolution takes 729. Every step is one dense
matrix product, so the program is small and compiles quickly.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.runtime import devices

_LARGEST_BOARD = 13  # The transforms' cost grows with the cube of the size.
# Below these, the transforms cost as much as they save.
_SMALLEST_BATCH, _FEWEST_CHANNELS = 16, 16
_MOST_CHANNELS = 128  # A transformed kernel is 16 times as large, and past this it is slow to read.


def is_faster(batch: int, size: int, channels: int, dtype: Any) -> bool:
    """Whether to take Winograd's convolution, rather than the plain one, for such an output."""
    if not isinstance(batch, int):  # An exported network takes any batch.
        return False
    is_large = batch >= _SMALLEST_BATCH and _FEWEST_CHANNELS <= channels <= _MOST_CHANNELS
    is_precise = jnp.finfo(dtype).bits >= 32  # The transforms magnify rounding errors.
    return devices.platform() == "cpu" and size <= _LARGEST_BOARD and is_large and is_precise


def convolve(features: Array, kernel: Array, *arguments: Any, **options: Any) -> Array:
    """The `conv_general_dilated` of a 3x3 `nn.Conv`. It takes whichever way is faster."""
    batch, size = features.shape[:2]
    if is_faster(batch, size, kernel.shape[-1], features.dtype):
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
    """G kernel G', [points^2, C, D]."""
    _, _, g = _matrices(size)
    flat = np.kron(g, g).astype(kernel.dtype) @ kernel.reshape(9, -1)
    return flat.reshape(-1, *kernel.shape[2:])


@jax.jit
@jax.named_scope("winograd")
def _multiply(features: Array, kernels: Array) -> Array:
    a, b, _ = (matrix.astype(features.dtype) for matrix in _matrices(len(features)))
    points = len(b)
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


def _matrices(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A [size, points], B [points, size] and G [points, 3], for one axis of the board."""
    a, g = _evaluations(size, terms=size).T, _evaluations(size, terms=3)
    # B is what makes output o the sum over j of kernel[j] * input[o + j - 1].
    products = np.einsum("op,pj->ojp", a, g).reshape(3 * size, -1)
    wanted = np.stack([np.eye(size, k=j - 1) for j in range(3)], axis=1).reshape(3 * size, size)
    return a, np.linalg.lstsq(products, wanted)[0], g


def _evaluations(size: int, terms: int) -> np.ndarray:
    """Evaluates a polynomial at size + 2 numbers, [points, terms].

    With real numbers alone, rounding errors grow tenfold with every two lines of the board. So a
    few are pairs on the unit circle, each of which takes three real products.
    """
    pairs, powers = max(0, size // 2 - 3), np.arange(terms)
    angles = np.pi * np.arange(size + 2 - 2 * pairs)[:, None] / (size + 2 - 2 * pairs)
    angles += np.sin(4 * angles) / 8  # Their tangents do best drawn in towards 1 and -1.
    real = np.sin(angles) ** powers * np.cos(angles) ** powers[::-1]
    on_circle = np.pi * np.arange(1, pairs + 1)[:, None, None] / (pairs + 1)
    phases = np.pi * np.arange(3)[:, None] / 3
    return np.vstack([real, *np.cos(on_circle * powers + phases)])
