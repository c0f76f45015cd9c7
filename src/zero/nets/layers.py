"""The layers that Zero's own networks share. B is the batch, and C the channels."""

from typing import Any, ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from zero.nets.layout import Layout
from zero.nets.prediction import Prediction

ZEROS = nn.initializers.zeros
HE, LECUN = nn.initializers.he_normal(), nn.initializers.lecun_normal()
# The kernels that read `global_pool`, and how many lists of the channels it gives them.
POOLED_INPUTS = {(name, "kernel"): 3 for name in ("pooled", "gate", "whole")}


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
    window: ClassVar[tuple[int, ...]] = (3, 3)

    @nn.compact
    def __call__(self, features: Array) -> Array:
        inputs = self.layout.grid(features).shape[-1]
        kernel = self.param("kernel", self.kernel_init, (*self.window, inputs, self.channels))
        bias = self.param("bias", ZEROS, (self.channels,))
        features, kernel, bias = (each.astype(self.dtype) for each in (features, kernel, bias))
        multiply = self.layout.convolve if self.window else self.layout.project
        return multiply(features, kernel) + self.layout.everywhere(bias)


class Projection(Convolution):
    """A 1x1 convolution, with the weights of an `nn.Dense`."""

    window: ClassVar[tuple[int, ...]] = ()


def outputs(layout: Layout, local: Array, whole: Array, komi: Array, counts: bool) -> Prediction:
    """The last layers, from a `grid` of each point's features and the whole board's, [B, C].

    Call it inside a compact module, which then holds their weights.
    """
    # Zeros make the untrained policy uniform and every point's owner unknown.
    points = layout.boards(nn.Dense(2, kernel_init=ZEROS, name="points")(local))
    batch, size = points.shape[:2]
    pass_logit, value_logit, third = nn.Dense(3, kernel_init=ZEROS, name="board")(whole).T
    if counts:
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
