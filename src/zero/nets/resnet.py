"""The default network: convolutions and global pooling only, so that it fits any board."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from zero.nets import winograd
from zero.nets.config import NetworkConfig
from zero.nets.prediction import Prediction
from zero.runtime import devices

_ZEROS = nn.initializers.zeros
_HE = nn.initializers.he_normal()


def _conv(channels: int, kernel_init: Any, dtype: Any, name: str) -> nn.Conv:
    return nn.Conv(
        channels,
        (3, 3),
        kernel_init=kernel_init,
        dtype=dtype,
        conv_general_dilated=winograd.convolve,
        name=name,
    )


def global_pool(features: Array) -> Array:
    """[B, size, size, C] to [B, 3 * C], as in KataGo (Wu 2019).

    The mean, the maximum, and the mean scaled by the board's width: a lead in points depends
    on the size of the board as well as on one's share of it.
    """
    mean = features.mean(axis=(1, 2))
    return jnp.concatenate([mean, features.max(axis=(1, 2)), mean * features.shape[1] / 9], -1)


class Activation(nn.Module):
    """ReLU, after batch normalisation if that is on."""

    batch_norm: bool
    dtype: Any

    @nn.compact
    def __call__(self, features: Array, train: bool) -> Array:
        if self.batch_norm:
            norm = nn.BatchNorm(momentum=0.9, axis_name=devices.AXIS, dtype=self.dtype)
            features = norm(features, use_running_average=not train)
        return nn.relu(features)


class ResidualBlock(nn.Module):
    """A pre-activation block. It starts as the identity, so a tower trains without a norm."""

    config: NetworkConfig
    pools: bool
    dtype: Any

    @nn.compact
    def __call__(self, trunk: Array, train: bool) -> Array:
        channels, dtype = self.config.channels, self.dtype
        hidden = Activation(self.config.batch_norm, dtype, name="before")(trunk, train)
        hidden = _conv(channels, _HE, dtype, "first")(hidden)
        if self.pools:
            pooled = global_pool(nn.relu(hidden[..., : channels // 4]))
            hidden += nn.Dense(channels, dtype=dtype, name="pooled")(pooled)[:, None, None]
        hidden = Activation(self.config.batch_norm, dtype, name="between")(hidden, train)
        return trunk + _conv(channels, _ZEROS, dtype, "second")(hidden)


class ResNet(nn.Module):
    config: NetworkConfig
    dtype: Any  # of the tower; weights and outputs are float32

    @nn.compact
    def __call__(self, planes: Array, komi: Array, train: bool) -> Prediction:
        """`planes` is [B, size, size, C], and `komi` the points that the mover receives, [B]."""
        config, dtype = self.config, self.dtype
        batch, size = planes.shape[:2]
        trunk = _conv(config.channels, _HE, dtype, "stem")(planes)
        for index in range(config.blocks):
            block = ResidualBlock(config, index % 2 == 1, dtype, name=f"block{index}")
            trunk = block(trunk, train)
        trunk = Activation(config.batch_norm, dtype, name="top")(trunk, train)

        local = nn.relu(nn.Dense(config.channels, dtype=dtype, name="local")(trunk))
        pooled = global_pool(local.astype(jnp.float32))
        whole = nn.relu(nn.Dense(2 * config.channels, name="whole")(pooled))
        # Zeros make the untrained policy uniform and every point's owner unknown.
        points = nn.Dense(2, kernel_init=_ZEROS, name="points")(local)  # [B, size, size, 2]
        pass_logit, value_logit, third = nn.Dense(3, kernel_init=_ZEROS, name="board")(whole).T
        if config.counts:
            # A game gives one result to learn from, but an owner for every point. So the network
            # counts those, and says only how far the count can be trusted.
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
