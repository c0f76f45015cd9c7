"""The two ways in which the default network can hold B boards of C channels in memory.

They give the same results. A tower stays in one layout throughout, because on a CPU a
transposition at each layer would cost a fifth of the network's time.
"""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from zero.nets import winograd


@dataclasses.dataclass(frozen=True)
class BoardsFirst:
    """Features are [B, size, size, C], and convolutions are plain."""

    batch: int
    board_axes = (1, 2)  # the rows and columns of a `grid`

    def of(self, boards: Array) -> Array:
        """The features of [B, size, size, C]."""
        return boards

    def grid(self, features: Array) -> Array:
        """The features with four axes, of which the channels are the last."""
        return features

    def features(self, grid: Array) -> Array:
        """Undoes `grid`."""
        return grid

    def boards(self, grid: Array) -> Array:
        """A `grid` as [B, size, size, C]."""
        return grid

    def everywhere(self, bias: Array) -> Array:
        """[C] or [B, C], in a shape that can be added to the features."""
        return bias[..., None, None, :]

    def convolve(self, features: Array, kernel: Array) -> Array:
        axes = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(features, kernel, (1, 1), "SAME", None, None, axes)

    def project(self, features: Array, kernel: Array) -> Array:
        """A 1x1 convolution, by a kernel of [C, D]."""
        return features @ kernel

    def mean(self, features: Array) -> Array:
        """Over each board: [B, C]."""
        return features.mean(axis=self.board_axes)


class PointsFirst(BoardsFirst):
    """Features are [size, size, B * C], and convolutions are Winograd's."""

    board_axes = (0, 1)

    def of(self, boards: Array) -> Array:
        return winograd.to_points(boards)

    def grid(self, features: Array) -> Array:
        return features.reshape(*features.shape[:2], self.batch, -1)

    def features(self, grid: Array) -> Array:
        return jax.lax.collapse(grid, 2)

    def boards(self, grid: Array) -> Array:
        return grid.transpose(2, 0, 1, 3)

    def everywhere(self, bias: Array) -> Array:
        return _for_each_board(bias, self.batch)

    def convolve(self, features: Array, kernel: Array) -> Array:
        return winograd.by_transforms(features, kernel)

    def project(self, features: Array, kernel: Array) -> Array:
        # Without the barriers, XLA moves the reshapes into the arithmetic on either side, and then
        # works out the channel of every element.
        rows = jax.lax.optimization_barrier(features).reshape(-1, len(kernel))
        return jax.lax.optimization_barrier((rows @ kernel).reshape(*features.shape[:2], -1))

    def mean(self, features: Array) -> Array:
        return features.mean(axis=self.board_axes).reshape(self.batch, -1)


Layout = BoardsFirst | PointsFirst


def fastest(batch: int, size: int, channels: int, dtype: DTypeLike) -> Layout:
    takes_winograd = winograd.is_faster(batch, size, channels, dtype)
    return PointsFirst(batch) if takes_winograd else BoardsFirst(batch)


@jax.jit(static_argnums=1)
def _for_each_board(bias: Array, batch: int) -> Array:
    """It is jitted so that `runtime.hoisting` can move it out of a search's loop."""
    # Without the barrier, XLA works out the channel of every element that the bias is added to.
    return jax.lax.optimization_barrier(jnp.broadcast_to(bias, (batch, bias.shape[-1])).ravel())
