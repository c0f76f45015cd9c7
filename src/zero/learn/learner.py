"""The gradient step. It runs on every device at once, and leaves them all with the same weights."""

import dataclasses
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from zero.go import symmetry
from zero.learn import optimizers
from zero.learn.config import LearnerConfig
from zero.learn.heads import heads_of
from zero.learn.loss import head_terms, total_loss
from zero.nets.head import Example
from zero.nets.network import Network, Variables
from zero.runtime import devices, seeds

Report = dict[str, Array]


class Source(Protocol):
    """Where a task's examples come from. It is a pytree on the devices."""

    def draw(self, step: Array, key: Array, count: int) -> Example:
        """This device's share of the batch for a step."""


class LearnerState(struct.PyTreeNode):
    variables: Variables
    averaged: Variables  # a moving average of `variables`: the weights that play
    optimizer: optax.OptState
    steps: Array  # int32[]


@dataclasses.dataclass(frozen=True)
class Learner:
    network: Network
    config: LearnerConfig
    custom_optimizer: optax.GradientTransformation | None = None

    @property
    def optimizer(self) -> optax.GradientTransformationExtraArgs:
        if self.custom_optimizer is None:
            return optimizers.from_config(self.config)
        return optimizers.storable(self.custom_optimizer)

    def start(self, variables: Variables) -> LearnerState:
        optimizer = self.optimizer.init(variables["params"])
        return LearnerState(variables, variables, optimizer, steps=jnp.int32(0))

    def loss(
        self, variables: Variables, examples: Example, key: Array
    ) -> tuple[Array, tuple[Report, Variables]]:
        """Also returns the metrics, and the updated batch statistics."""
        symmetry_key, dropout_key = jax.random.split(key)
        positions, symmetries = examples.position, None
        if self.config.symmetries:
            symmetries = jax.random.randint(
                symmetry_key, positions.moves.shape, 0, symmetry.SYMMETRIES
            )
            positions = jax.vmap(symmetry.transform_position)(positions, symmetries)
        prediction, statistics, sown = self.network.apply_in_training(
            variables, self.network.inputs(positions), dropout_key
        )
        heads = heads_of(self.network, self.config, prediction)
        terms, metrics = head_terms(heads, prediction, examples, symmetries)
        loss, losses = total_loss(terms, sown, variables["params"], self.config.l2)
        return loss, (losses | metrics, statistics)

    def step(
        self, state: LearnerState, examples: Example, key: Array, scale: Array | float = 1.0
    ) -> tuple[LearnerState, Report]:
        """One update from this device's share of the batch. `scale` anneals the step size."""

        def loss_of(params: Any) -> tuple[Array, tuple[Report, Variables]]:
            return self.loss(state.variables | {"params": params}, examples, key)

        def whole_loss(params: Any) -> Array:
            """For a line search. The inner mean changes no value, but averages the gradient."""
            return _mean(loss_of(_mean(params))[0])

        params = state.variables["params"]
        gradients, (metrics, statistics) = _mean(jax.grad(loss_of, has_aux=True)(params))
        updates, optimizer = self.optimizer.update(
            gradients,
            state.optimizer,
            params,
            value=metrics["loss"],
            grad=gradients,
            value_fn=whole_loss,
        )
        if self.custom_optimizer is None:  # A user's optimiser has its own schedule.
            updates = optax.tree.scale(scale, updates)
        variables = state.variables | statistics | {"params": optax.apply_updates(params, updates)}
        # The average has a short memory at first, or the random start would linger in it.
        decay = jnp.minimum(self.config.average_decay, state.steps / (state.steps + 10))
        averaged = optax.incremental_update(variables, state.averaged, 1 - decay)
        state = LearnerState(variables, averaged, optimizer, state.steps + 1)
        return state, metrics | {"gradient_norm": optax.tree.norm(gradients)}

    @devices.program(donate=(0,))
    def learn(
        self,
        state: LearnerState,
        source: Source,
        seed: Array,
        scale: Array,
        steps: Array | None = None,
    ) -> tuple[LearnerState, Report]:
        """Takes one step, or `steps` of them. It reports their mean metrics, and `is_finite`."""

        @jax.jit  # So that it is traced once.
        def draw_and_step(state: LearnerState, source: Source) -> tuple[LearnerState, Report]:
            draw_key, step_key = jax.random.split(seeds.device_key(seed, seeds.LEARN, state.steps))
            share = self.config.batch_size // devices.count()
            return self.step(state, source.draw(state.steps, draw_key, share), step_key, scale)

        def add_step(_: Array, carry: tuple[LearnerState, Report]) -> tuple[LearnerState, Report]:
            state, metrics = draw_and_step(carry[0], source)
            return state, jax.tree.map(jnp.add, carry[1], metrics)

        if steps is None:
            state, metrics = draw_and_step(state, source)
        else:
            zeros = jax.tree.map(jnp.zeros_like, draw_and_step.eval_shape(state, source)[1])
            state, sums = jax.lax.fori_loop(0, steps, add_step, (state, zeros))
            metrics = jax.tree.map(lambda total: total / steps, sums)
        # The last update can spoil the weights after the last loss was measured.
        parts = jax.tree.leaves((metrics, state.variables))
        is_finite = jnp.isfinite(jnp.concatenate([part.ravel() for part in parts])).all()
        return state, metrics | {"is_finite": is_finite}


def _mean(tree: Any) -> Any:
    return jax.lax.pmean(tree, devices.AXIS)
