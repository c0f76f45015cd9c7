"""The default network. It has only convolutions and global pooling, so it fits any board."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from zero.nets import layout as layouts
from zero.nets.config import NetworkConfig
from zero.nets.layout import Layout
from zero.nets.prediction import Prediction
from zero.runtime import devices

_ZEROS = nn.initializers.zeros
_HE = nn.initializers.he_normal()
# The kernels that read `global_pool`, and how many lists of the channels it gives them.
POOLED_INPUTS = {("pooled", "kernel"): 3, ("whole", "kernel"): 3}


def global_pool(features: Array, board_axes: tuple[int, int] = (1, 2)) -> Array:
    """[B, size, size, C] to [B, 3 * C], as in KataGo (Wu 2019).

    It gives the mean, the maximum, and the mean scaled by the board's width, because a lead in
    points depends on the size of the board as well as on one's share of it.
    """
    mean, size = features.mean(axis=board_axes), features.shape[1]
    return jnp.concatenate([mean, features.max(axis=board_axes), mean * size / 9], -1)


class Convolution(nn.Module):
    """A 3x3 convolution in either layout, with the weights of an `nn.Conv`."""

    layout: Layout
    channels: int
    kernel_init: Any
    dtype: Any

    @nn.compact
    def __call__(self, features: Array) -> Array:
        inputs = self.layout.grid(features).shape[-1]
        kernel = self.param("kernel", self.kernel_init, (3, 3, inputs, self.channels))
        bias = self.param("bias", _ZEROS, (self.channels,))
        features, kernel, bias = (each.astype(self.dtype) for each in (features, kernel, bias))
        return self.layout.convolve(features, kernel) + self.layout.everywhere(bias)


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
        hidden = Convolution(layout, channels, _HE, dtype, name="first")(hidden)
        if self.pools:
            quarter = nn.relu(layout.grid(hidden)[..., : channels // 4])
            pooled = global_pool(quarter, layout.board_axes)
            hidden += layout.everywhere(nn.Dense(channels, dtype=dtype, name="pooled")(pooled))
        hidden = Activation(layout, self.config.batch_norm, dtype, name="between")(hidden, train)
        return trunk + Convolution(layout, channels, _ZEROS, dtype, name="second")(hidden)


class ResNet(nn.Module):
    config: NetworkConfig
    dtype: Any  # of the tower; weights and outputs are float32

    @nn.compact
    def __call__(self, planes: Array, komi: Array, train: bool) -> Prediction:
        """`planes` is [B, size, size, C], and `komi` the points that the mover receives, [B]."""
        config, dtype = self.config, self.dtype
        batch, size = planes.shape[:2]
        layout = layouts.fastest(batch, size, config.channels, dtype or planes.dtype)
        trunk = Convolution(layout, config.channels, _HE, dtype, name="stem")(layout.of(planes))
        for index in range(config.blocks):
            block = ResidualBlock(layout, config, index % 2 == 1, dtype, name=f"block{index}")
            trunk = block(trunk, train)
        trunk = layout.grid(Activation(layout, config.batch_norm, dtype, name="top")(trunk, train))

        local = nn.relu(nn.Dense(config.channels, dtype=dtype, name="local")(trunk))
        pooled = global_pool(local.astype(jnp.float32), layout.board_axes)
        whole = nn.relu(nn.Dense(2 * config.channels, name="whole")(pooled))
        # Zeros make the untrained policy uniform and every point's owner unknown.
        points = layout.boards(nn.Dense(2, kernel_init=_ZEROS, name="points")(local))
        pass_logit, value_logit, third = nn.Dense(3, kernel_init=_ZEROS, name="board")(whole).T
        if config.counts:
            # A game gives one result to learn from, but an owner for every point. So the score is
            # the sum of the predicted ownership, and the network learns how far to trust it.
            score = jnp.tanh(points[..., 1]).sum(axis=(1, 2)) + komi
            trust = jnp.exp(4 * jnp.tanh(third / 2))
            value_logit += trust * score / size
        else:
            score = third * size
        return Prediction(
            policy_logits=jnp.column_stack([points[..., 0].reshape(batch, -1), pass_logit]),
            value_logit=value_logit,
            ownership_logits=points[..., 1],
            score=score,
        )
