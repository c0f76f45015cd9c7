"""AlphaGo Zero's network, and the three that its Figure 4 sets beside it (Silver et al. 2017).

Their heads have a weight for each point, so a model plays only the board that it was trained on.
"""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from zero.nets import winograd
from zero.nets.config import NetworkConfig
from zero.nets.prediction import Prediction
from zero.runtime import devices


class Convolution(nn.Module):
    """A convolution and its batch normalisation, whose offset stands in for a bias."""

    filters: int
    width: int
    batch_norm: bool
    dtype: Any

    @nn.compact
    def __call__(self, features: Array, train: bool) -> Array:
        features = nn.Conv(
            self.filters,
            (self.width, self.width),
            use_bias=not self.batch_norm,
            kernel_init=nn.initializers.he_normal(),
            dtype=self.dtype,
            conv_general_dilated=winograd.convolve if self.width == 3 else None,
            name="conv",
        )(features)
        if not self.batch_norm:
            return features
        norm = nn.BatchNorm(momentum=0.9, axis_name=devices.AXIS, dtype=self.dtype, name="norm")
        return norm(features, use_running_average=not train)


class Tower(nn.Module):
    """A convolutional block, and then `blocks` more, which are residual in a `-res` network."""

    config: NetworkConfig
    dtype: Any

    @nn.compact
    def __call__(self, planes: Array, train: bool) -> Array:
        config = self.config

        def convolve(name: str, features: Array) -> Array:
            layer = Convolution(config.channels, 3, config.batch_norm, self.dtype, name=name)
            return layer(features, train)

        trunk = nn.relu(convolve("stem", planes))
        for index in range(config.blocks):
            hidden = nn.relu(convolve(f"first{index}", trunk))
            is_residual = config.architecture.endswith("-res")
            trunk = nn.relu(trunk + convolve(f"second{index}", hidden)) if is_residual else hidden
        return trunk


class PaperNet(nn.Module):
    """(p, v) = f_theta(s). A `dual` network's heads share a tower, and a `sep` one's don't."""

    config: NetworkConfig
    dtype: Any  # of the towers; weights and outputs are float32

    @nn.compact
    def __call__(self, planes: Array, train: bool) -> Prediction:
        """`planes` is [B, size, size, C]."""
        config = self.config
        batch, size = planes.shape[:2]

        def head(name: str, filters: int, trunk: Array) -> Array:
            layer = Convolution(filters, 1, config.batch_norm, self.dtype, name=name)
            return nn.relu(layer(trunk, train)).reshape(batch, -1).astype(jnp.float32)

        policy_trunk = value_trunk = Tower(config, self.dtype, name="tower")(planes, train)
        if config.architecture.startswith("sep-"):
            value_trunk = Tower(config, self.dtype, name="value_tower")(planes, train)
        logits = nn.Dense(size * size + 1, name="moves")(head("policy", 2, policy_trunk))
        hidden = nn.relu(nn.Dense(config.channels, name="hidden")(head("value", 1, value_trunk)))
        return Prediction(logits, nn.Dense(1, name="result")(hidden)[:, 0])
