"""A plain pre-activation ResNet with global pooling, which fits any board."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from zero.nets import layout as layouts
from zero.nets.config import NetworkConfig
from zero.nets.layers import HE, ZEROS, Convolution, global_pool, outputs
from zero.nets.layout import Layout
from zero.nets.prediction import Prediction
from zero.runtime import devices


class Activation(nn.Module):
    """ReLU, after batch normalisation if that is on."""

    layout: Layout
    batch_norm: bool
    dtype: Any

    @nn.compact
    def __call__(self, features: Array, train: bool) -> Array:
        if self.batch_norm:
            norm = nn.BatchNorm(momentum=0.9, axis_name=devices.AXIS, dtype=self.dtype)
            normalised = norm(self.layout.grid(features), use_running_average=not train)
            features = normalised.reshape(features.shape)
        return nn.relu(features)


class ResidualBlock(nn.Module):
    """A pre-activation block. It starts as the identity, so a tower trains without a norm."""

    layout: Layout
    config: NetworkConfig
    pools: bool  # whether it adds a bias that is pooled from the whole board
    dtype: Any

    @nn.compact
    def __call__(self, trunk: Array, train: bool) -> Array:
        layout, channels, dtype = self.layout, self.config.channels, self.dtype
        hidden = Activation(layout, self.config.batch_norm, dtype, name="before")(trunk, train)
        hidden = Convolution(layout, channels, HE, dtype, name="first")(hidden)
        if self.pools:
            quarter = nn.relu(layout.grid(hidden)[..., : channels // 4])
            pooled = global_pool(quarter, layout.board_axes)
            hidden += layout.everywhere(nn.Dense(channels, dtype=dtype, name="pooled")(pooled))
        hidden = Activation(layout, self.config.batch_norm, dtype, name="between")(hidden, train)
        return trunk + Convolution(layout, channels, ZEROS, dtype, name="second")(hidden)


class ResNet(nn.Module):
    config: NetworkConfig
    dtype: Any  # of the tower; weights and outputs are float32

    @nn.compact
    def __call__(self, planes: Array, komi: Array, train: bool) -> Prediction:
        """`planes` is [B, size, size, C], and `komi` the points that the mover receives, [B]."""
        config, dtype = self.config, self.dtype
        batch, size = planes.shape[:2]
        layout = layouts.fastest(batch, size, config.channels, dtype or planes.dtype)
        trunk = Convolution(layout, config.channels, HE, dtype, name="stem")(layout.of(planes))
        for index in range(config.blocks):
            block = ResidualBlock(layout, config, index % 2 == 1, dtype, name=f"block{index}")
            trunk = block(trunk, train)
        trunk = layout.grid(Activation(layout, config.batch_norm, dtype, name="top")(trunk, train))

        local = nn.relu(nn.Dense(config.channels, dtype=dtype, name="local")(trunk))
        pooled = global_pool(local.astype(jnp.float32), layout.board_axes)
        whole = nn.relu(nn.Dense(2 * config.channels, name="whole")(pooled))
        return outputs(layout, local, whole, komi, config.counts)
