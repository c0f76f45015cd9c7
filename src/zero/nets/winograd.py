"""A 3x3 convolution by Winograd's F(3x3, 3x3) (Lavin and Gray 2016), for CPUs.

It makes each 3x3 tile of the output with 25 products where the plain way takes 81:
`A [(G kernel G') * (B tile B')] A'`, for a 5x5 tile of the input.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.runtime import devices


def _values_at_points(terms: int) -> np.ndarray:
    """Evaluates a polynomial at 0, 1, -1, 2 and infinity, [5, terms]."""
    return np.vstack([np.vander([0, 1, -1, 2], terms, increasing=True), np.eye(terms)[-1]])


_G = _values_at_points(3)
_A = _G.T
_B = np.linalg.inv(_values_at_points(5)).T.round(12)


def convolve(features: Array, kernel: Array, *arguments: Any, **options: Any) -> Array:
    """For `nn.Conv` with a 3x3 kernel. Takes whichever way is faster for inference."""
    batch, size = features.shape[:2]
    # Below these, the transforms cost as much as they save.
    is_large = size >= 9 and kernel.shape[-1] >= 32 and batch * size**2 >= 2500
    if devices.platform() == "cpu" and is_large:
        return by_tiles(features, kernel)
    return jax.lax.conv_general_dilated(features, kernel, *arguments, **options)


@jax.jit
def by_tiles(features: Array, kernel: Array) -> Array:
    """[B, size, size, C] and [3, 3, C, D] to [B, size, size, D], with zeros beyond the edge."""
    size = features.shape[1]
    kernels = jnp.einsum("ai,bj,ijcd->abcd", _G, _G, kernel).astype(kernel.dtype)
    rows = [
        _join([tiles @ kernels[a, b] for b, tiles in enumerate(_split(row, axis=2))], size, axis=2)
        for a, row in enumerate(_split(features, axis=1))
    ]
    return _join(rows, size, axis=1)


def _split(features: Array, axis: int) -> list[Array]:
    """Applies B along one axis. Each of the five results has an entry for each tile there."""
    size = features.shape[axis]
    covered = 3 * math.ceil(size / 3)
    padded = jnp.pad(features, [(1, covered - size + 1) if n == axis else (0, 0) for n in range(4)])
    return _mix(_B, [jax.lax.slice_in_dim(padded, n, n + covered - 2, 3, axis) for n in range(5)])


def _join(parts: list[Array], size: int, axis: int) -> Array:
    """Applies A along one axis, and lays the tiles side by side."""
    joined = jax.lax.collapse(jnp.stack(_mix(_A, parts), axis + 1), axis, axis + 2)
    return jax.lax.slice_in_dim(joined, 0, size, axis=axis)


def _mix(matrix: np.ndarray, parts: list[Array]) -> list[Any]:
    """The matrix times the parts, written out so that its zeros cost nothing."""
    return [
        sum(w * part for w, part in zip(row, parts, strict=True) if w) for row in matrix.tolist()
    ]
