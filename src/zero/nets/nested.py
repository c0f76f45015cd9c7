"""The default network: nested bottleneck blocks, as in KataGo, which fit any board.

The trunk is twice as wide as the convolutions. Each nest projects it down, runs two residual
blocks there, and adds the result back, so depth and memory cost little arithmetic.
"""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from zero.nets import layout as layouts
from zero.nets.config import NetworkConfig
from zero.nets.layers import HE, LECUN, ZEROS, Convolution, Projection, global_pool, outputs
from zero.nets.layout import Layout
from zero.nets.prediction import Prediction
from zero.runtime import devices

_BLOCKS_IN_A_NEST = 2
# A board's scale is measured on these first channels, so that adding others doesn't change it.
MEASURED_CHANNELS = 16


class Layers(nn.Module):
    """What the parts of this network share."""

    layout: Layout
    config: NetworkConfig
    dtype: Any

    def project(self, features: Array, channels: int, init: Any, name: str) -> Array:
        return Projection(self.layout, channels, init, self.dtype, name=name)(features)

    def activated(self, features: Array, train: bool, name: str) -> Array:
        """Hard swish, after each board is scaled to a root mean square of 1.

        Unlike batch norm, this keeps no statistics, so one set of weights suits every board size.
        """
        layout = self.layout
        if self.config.batch_norm:
            norm = nn.BatchNorm(momentum=0.9, axis_name=devices.AXIS, dtype=self.dtype, name=name)
            normalised = norm(layout.grid(features), use_running_average=not train)
            return nn.hard_swish(layout.features(normalised))
        squares = layout.mean(features.astype(jnp.float32) ** 2)  # [B, C]
        scale = jax.lax.rsqrt(squares[:, :MEASURED_CHANNELS].mean(axis=1, keepdims=True) + 1e-3)
        scale = jnp.broadcast_to(scale, squares.shape).astype(features.dtype)
        return nn.hard_swish(features * layout.everywhere(scale))


class Block(Layers):
    """A pre-activation residual block, which starts as the identity."""

    pools: bool  # whether the whole board scales and shifts its channels

    @nn.compact
    def __call__(self, features: Array, train: bool) -> Array:
        layout, channels, dtype = self.layout, self.config.channels, self.dtype
        hidden = self.activated(features, train, "before")
        hidden = Convolution(layout, channels, HE, dtype, name="first")(hidden)
        if self.pools:
            quarter = nn.hard_swish(layout.grid(hidden)[..., : channels // 4])
            pooled = global_pool(quarter, layout.board_axes)
            dense = functools.partial(nn.Dense, channels, dtype=dtype)
            hidden *= layout.everywhere(
                2 * nn.sigmoid(dense(kernel_init=ZEROS, name="gate")(pooled))
            )
            hidden += layout.everywhere(dense(name="pooled")(pooled))
        hidden = nn.hard_swish(hidden)
        return features + Convolution(layout, channels, ZEROS, dtype, name="second")(hidden)


class Nest(Layers):
    """It too starts as the identity."""

    blocks: int

    @nn.compact
    def __call__(self, trunk: Array, train: bool) -> Array:
        shared, channels = (self.layout, self.config, self.dtype), self.config.channels
        hidden = self.project(self.activated(trunk, train, "before"), channels, HE, "down")
        for index in range(self.blocks):
            hidden = Block(*shared, pools=index == 1, name=f"block{index}")(hidden, train)
        return trunk + self.project(nn.hard_swish(hidden), 2 * channels, ZEROS, "up")


class Tower(Layers):
    @nn.compact
    def __call__(self, planes: Array, train: bool) -> Array:
        layout, config, dtype = self.layout, self.config, self.dtype
        stem = Convolution(layout, config.channels, HE, dtype, name="stem")(layout.of(planes))
        trunk = self.project(stem, 2 * config.channels, LECUN, "widen")
        for index, first in enumerate(range(0, config.blocks, _BLOCKS_IN_A_NEST)):
            blocks = min(_BLOCKS_IN_A_NEST, config.blocks - first)
            trunk = Nest(layout, config, dtype, blocks, name=f"nest{index}")(trunk, train)
        return self.activated(trunk, train, "top")


class NestedNet(nn.Module):
    config: NetworkConfig
    dtype: Any  # of the tower; weights and outputs are float32

    @nn.compact
    def __call__(self, planes: Array, komi: Array, train: bool) -> Prediction:
        """`planes` is [B, size, size, C], and `komi` the points that the mover receives, [B]."""
        channels, dtype = self.config.channels, self.dtype
        batch, size = planes.shape[:2]
        layout = layouts.fastest(batch, size, channels, dtype or planes.dtype)
        trunk = Tower(layout, self.config, dtype, name="tower")(planes, train)

        project = functools.partial(Projection, layout, channels, LECUN, dtype)
        summed = nn.hard_swish(project(name="summed")(trunk))
        pooled = global_pool(layout.grid(summed).astype(jnp.float32), layout.board_axes)
        whole = nn.hard_swish(nn.Dense(2 * channels, name="whole")(pooled))
        # Each point hears of the whole board, since what is worth playing depends on the score.
        local = project(name="local")(trunk)
        local += layout.everywhere(nn.Dense(channels, dtype=dtype, name="told")(whole))
        return outputs(layout, layout.grid(nn.hard_swish(local)), whole, komi, self.config.counts)
