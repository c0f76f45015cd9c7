"""Gradient steps. These run inside `devices.parallel`, and leave every device the same."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from zero.nets.network import Network, Variables
from zero.runtime import devices
from zero.train.config import LearnerConfig
from zero.train.examples import Examples
from zero.train.loss import loss_and_metrics


class LearnerState(struct.PyTreeNode):
    variables: Variables
    averaged: Variables  # a moving average of `variables`: the weights that play
    optimizer: optax.OptState
    steps: Array  # int32[]


@dataclasses.dataclass(frozen=True)
class Learner:
    network: Network
    config: LearnerConfig

    @property
    def _optimizer(self) -> optax.GradientTransformation:
        config = self.config

        def learning_rate(step: Any) -> Array:
            # No decay to an end: a run's limits may grow, and must not change its past.
            warmed = jnp.minimum(1, (step + 1) / (config.warmup_steps + 1.0))
            age = step / config.halving_steps if config.halving_steps else 0
            drops = sum(step >= drop for drop in config.drop_steps)
            return config.learning_rate * warmed / jnp.sqrt(1 + 3 * age) * config.drop_factor**drops

        def is_kernel(params: Any) -> Any:
            return jax.tree.map(lambda weights: weights.ndim > 1, params)

        if config.optimizer == "adamw":
            update = optax.adamw(learning_rate, weight_decay=config.weight_decay, mask=is_kernel)
        elif config.optimizer == "sgd":
            decay = optax.add_decayed_weights(config.weight_decay, mask=is_kernel)
            update = optax.chain(decay, optax.sgd(learning_rate, momentum=config.momentum or None))
        else:
            update = optax.contrib.muon(
                learning_rate,
                beta=0.9,
                weight_decay=config.weight_decay,
                muon_weight_dimension_numbers=lambda params: jax.tree.map(_as_matrix, params),
                consistent_rms=0.2,  # Makes its steps as long as Adam's.
            )
        longest = config.max_gradient_norm
        clip = optax.identity() if longest is None else optax.clip_by_global_norm(longest)
        return optax.chain(clip, update)

    def init(self, key: Array, size: int) -> LearnerState:
        variables = self.network.init(key, size)
        optimizer = self._optimizer.init(variables["params"])
        return LearnerState(variables, variables, optimizer, steps=jnp.int32(0))

    def step(
        self, state: LearnerState, examples: Examples, key: Array
    ) -> tuple[LearnerState, dict[str, Array]]:
        """One update from this device's share of the batch."""

        def loss_of(params: Any) -> tuple[Array, tuple[dict[str, Array], Variables]]:
            variables = state.variables | {"params": params}
            prediction, statistics = self.network.train_on(variables, examples.planes, key)
            has_policy = self.network.config.has_policy
            loss, metrics = loss_and_metrics(prediction, examples, params, self.config, has_policy)
            return loss, (metrics, statistics)

        params = state.variables["params"]
        local = jax.grad(loss_of, has_aux=True)(params)
        gradients, (metrics, statistics) = jax.lax.pmean(local, devices.AXIS)
        updates, optimizer = self._optimizer.update(gradients, state.optimizer, params)
        variables = state.variables | statistics | {"params": optax.apply_updates(params, updates)}
        # A short memory at first, or the random start would linger in the average.
        decay = jnp.minimum(self.config.average_decay, state.steps / (state.steps + 10))
        averaged = optax.incremental_update(variables, state.averaged, 1 - decay)
        state = LearnerState(variables, averaged, optimizer, state.steps + 1)
        return state, metrics | {"gradient_norm": optax.tree.norm(gradients)}


def _as_matrix(weights: Array) -> optax.contrib.MuonDimensionNumbers | None:
    """How Muon (Jordan et al. 2024) reads a kernel. Biases and output layers are left to Adam."""
    if weights.ndim < 2 or weights.shape[-1] < 4:
        return None
    return optax.contrib.MuonDimensionNumbers(tuple(range(weights.ndim - 1)), weights.ndim - 1)
