"""KataGo's layers, for inference. A file's reader puts them together, and gives them weights.

Features are a layout's grid, whose last axis is the channels. B is the batch.
"""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from zero.nets import layout as layouts
from zero.nets.layout import Layout
from zero.nets.prediction import Prediction

_UNSET = nn.initializers.zeros
Activation = Callable[[Array], Array]


class Linear(nn.Module):
    """A matrix [inputs, outputs], or a convolution's kernel [width, width, inputs, outputs]."""

    shape: tuple[int, ...]

    @nn.compact
    def __call__(self, features: Array, layout: Layout | None = None) -> Array:
        kernel = self.param("kernel", _UNSET, self.shape)
        if kernel.ndim == 2:
            return features @ kernel
        layout = layout or layouts.BoardsFirst(features.shape[0])
        return layout.grid(layout.convolve(layout.features(features), kernel))


class Affine(nn.Module):
    """A scale, a bias and an activation. A batch norm's statistics are folded into the two."""

    channels: int
    activation: Activation

    @nn.compact
    def __call__(self, features: Array) -> Array:
        scale, bias = (self.param(name, _UNSET, (self.channels,)) for name in ("scale", "bias"))
        return self.activation(features * scale + bias)


class PooledBias(nn.Module):
    """A bias for each channel, from the means and the maxima of other channels over the board."""

    convolution: Linear
    norm: Affine
    to_bias: Linear

    def __call__(self, features: Array, layout: Layout) -> tuple[Array, Array]:
        """Returns the bias as a grid, and the pooled features, [B, 3 * C]."""
        features = self.norm(self.convolution(features, layout))
        mean, largest = features.mean(layout.board_axes), features.max(layout.board_axes)
        pooled = jnp.concatenate([mean, mean * _width(features), largest], axis=-1)
        return jnp.expand_dims(self.to_bias(pooled), layout.board_axes), pooled


class Block(nn.Module):
    """A residual block. A nested bottleneck has `inner` blocks between two 1x1 convolutions."""

    before: Affine
    first: Linear
    between: Affine
    second: Linear
    pooling: PooledBias | None = None
    inner: tuple["Block", ...] = ()

    def __call__(self, trunk: Array, layout: Layout) -> Array:
        active = self.before(trunk)
        hidden = self.first(active, layout)
        if self.pooling is not None:
            hidden += self.pooling(active, layout)[0]
        for block in self.inner:
            hidden = block(hidden, layout)
        return trunk + self.second(self.between(hidden), layout)


class PolicyHead(nn.Module):
    first: Linear
    pooling: PooledBias
    norm: Affine
    points: Linear
    passing: tuple[nn.Module, ...]

    def __call__(self, trunk: Array, layout: Layout) -> Array:
        """Logits, [B, actions]. The other channels of newer networks are optimistic policies."""
        bias, pooled = self.pooling(trunk, layout)
        points = self.points(self.norm(self.first(trunk, layout) + bias), layout)
        for layer in self.passing:
            pooled = layer(pooled)
        points = layout.boards(points)[..., 0].reshape(pooled.shape[0], -1)
        return jnp.column_stack([points, pooled[:, 0]])


class ValueHead(nn.Module):
    first: Linear
    norm: Affine
    hidden: Linear
    hidden_bias: Affine
    outcomes: Linear
    outcomes_bias: Affine
    scores: Linear
    scores_bias: Affine
    ownership: Linear

    def __call__(self, trunk: Array, layout: Layout) -> tuple[Array, Array, Array]:
        """The value's logit [B], ownership logits [B, size, size], and the unscaled lead [B]."""
        features = self.norm(self.first(trunk, layout))
        mean, width = features.mean(layout.board_axes), _width(features)
        pooled = jnp.concatenate([mean, mean * width, mean * (width**2 - 0.1)], axis=-1)
        hidden = self.hidden_bias(self.hidden(pooled))
        # The third outcome is a game with no result, which superko rules out.
        win, loss, _ = self.outcomes_bias(self.outcomes(hidden)).T
        _, _, lead, *_ = self.scores_bias(self.scores(hidden)).T
        return (win - loss) / 2, layout.boards(self.ownership(features, layout))[..., 0], lead


class KataGoNet(nn.Module):
    stem: Linear
    from_globals: Linear
    blocks: tuple[Block, ...]
    top: Affine
    policy: PolicyHead
    value: ValueHead
    points_a_unit: float  # of the lead

    def __call__(self, planes: Array, features: Array, train: bool) -> Prediction:
        trunk = self.stem(planes) + self.from_globals(features)[:, None, None]
        batch, size, _, channels = trunk.shape
        layout = layouts.fastest(batch, size, channels, trunk.dtype)
        trunk = layout.grid(layout.of(trunk))
        for block in self.blocks:
            trunk = block(trunk, layout)
        trunk = self.top(trunk)
        value_logit, ownership, lead = self.value(trunk, layout)
        logits = self.policy(trunk, layout)
        return Prediction(logits, value_logit, ownership, lead * self.points_a_unit)


def _width(features: Array) -> float:
    """The board's width, centred and scaled. The second axis is a board's in either layout."""
    return (features.shape[1] - 14) / 10


def mish(x: Array) -> Array:
    """x tanh(softplus(x)), with one exponential in the place of three transcendental functions."""
    grown = jnp.exp(jnp.minimum(x, 20))
    twice = grown * (grown + 2)
    return x * twice / (twice + 2)


ACTIVATIONS: dict[str, Activation] = {
    "ACTIVATION_IDENTITY": jax.nn.identity,
    "ACTIVATION_RELU": jax.nn.relu,
    "ACTIVATION_MISH": mish,
}
