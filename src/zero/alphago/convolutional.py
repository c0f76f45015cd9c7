"""The 2016 AlphaGo's policy and value networks (Silver et al. 2016)."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from zero.alphago.patterns import moves_alone
from zero.alphago.planes import POLICY_PLANES, SENSIBLE
from zero.nets import winograd
from zero.nets.config import NetworkConfig
from zero.nets.prediction import Prediction

LATER_MOVES = "later_moves"  # In `Prediction.extra`: logits [B, moves_ahead - 1, actions].
_HE = nn.initializers.he_normal()


def _hidden_layers(config: NetworkConfig, dtype: Any, planes: Array, train: bool) -> Array:
    """One 5x5 convolution and then `blocks` of 3x3, each with its rectifier."""
    features = nn.Conv(config.channels, (5, 5), kernel_init=_HE, dtype=dtype, name="layer1")(planes)
    for number in range(2, config.blocks + 2):
        features = nn.Conv(
            config.channels,
            (3, 3),
            kernel_init=_HE,
            dtype=dtype,
            conv_general_dilated=None if train else winograd.convolve,
            name=f"layer{number}",
        )(nn.relu(features))
    return nn.relu(features)


class PolicyNet(nn.Module):
    """p_sigma(a | s). With `moves_ahead` it also predicts later moves, as DarkForest did."""

    config: NetworkConfig
    dtype: Any

    @nn.compact
    def __call__(self, planes: Array, train: bool) -> Prediction:
        batch, size = planes.shape[:2]
        moves = self.config.moves_ahead
        features = _hidden_layers(self.config, self.dtype, planes[..., :POLICY_PLANES], train)
        maps = nn.Dense(moves, use_bias=False, name="points")(features.astype(jnp.float32))
        biases = self.param("biases", nn.initializers.zeros, (size * size * moves,))
        maps = (maps.reshape(batch, -1) + biases).reshape(batch, -1, moves).transpose(2, 0, 1)
        first, *later = map(moves_alone, maps)
        # Playing without a search, it should pass before it fills an eye.
        senseless = jnp.pad(1 - planes[..., SENSIBLE].reshape(batch, -1), [(0, 0), (0, 1)])
        logits = first.policy_logits
        first = first.replace(policy_logits=jnp.where(senseless, logits[:, -1:] - 1, logits))
        if not later:
            return first
        return first.replace(extra={LATER_MOVES: jnp.stack([p.policy_logits for p in later], 1)})


class ValueNet(nn.Module):
    """v_theta(s). Its layers have the policy network's names, so that they can start as those."""

    config: NetworkConfig
    dtype: Any

    @nn.compact
    def __call__(self, planes: Array, train: bool) -> Prediction:
        batch, size = planes.shape[:2]
        features = _hidden_layers(self.config, self.dtype, planes, train).astype(jnp.float32)
        points = nn.Dense(1, name="point")(features).reshape(batch, -1)
        hidden = nn.relu(nn.Dense(256, name="hidden")(points))
        value_logit = nn.Dense(1, kernel_init=nn.initializers.zeros, name="result")(hidden)[:, 0]
        return Prediction(jnp.zeros((batch, size * size + 1)), value_logit)
