"""The program that takes gradient steps, wherever a run's examples come from."""

import abc
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.errors import ZeroError
from zero.nets.network import Network
from zero.runtime import devices
from zero.train import examples
from zero.train.config import RunConfig
from zero.train.examples import Examples
from zero.train.learner import Learner, LearnerState

# Every random key is the seed, one of these streams, and a counter that checkpoints hold.
INIT, PLAY, LEARN, RESIGN = range(4)
# The host runs ahead of the devices. If it filled their queues, CPU devices could deadlock.
_MOST_CALLS_AHEAD = 8


class Learning(abc.ABC):
    """Making this checks that the config suits the devices. Nothing compiles until it is used."""

    def __init__(self, config: RunConfig, network: Network) -> None:
        self.config = config
        self.network = network
        self.learner = Learner(network, config.learner)
        self.batch = per_device("learner.batch_size", config.learner.batch_size)
        self.learn = devices.parallel(self._learn, donate=(0,))
        # Inside a loop, XLA runs a convolution's gradient 5x slower on a CPU.
        self.learns_in_one_call = devices.platform() != "cpu"
        self.start_shapes = jax.eval_shape(self.start, np.int32(config.seed))

    def start(self, seed: Array) -> tuple[LearnerState, Any]:
        """An untrained network, and any games to begin with. They have no device axis."""
        return self.learner.init(stream_key(seed, INIT), self.config.size), None

    @abc.abstractmethod
    def draw(self, source: Any, rounds: Array, step: Array, key: Array) -> Examples:
        """This device's share of the batch, from the `source` that `take_steps` was given."""

    def take_steps(
        self, state: LearnerState, source: Any, seed: Array, rounds: Array, steps: int
    ) -> tuple[LearnerState, list[dict[str, Array]]]:
        """Calls `learn` as often as it takes, and returns the report of each call."""
        calls = [(devices.replicate(np.int32(steps)),)] if self.learns_in_one_call else [()] * steps
        reports = []
        for count in calls:
            state, report = self.learn(state, source, seed, rounds, *count)
            reports.append(report)
            jax.block_until_ready(reports[-_MOST_CALLS_AHEAD - 1 : -_MOST_CALLS_AHEAD])
        return state, reports

    def _learn(
        self,
        state: LearnerState,
        source: Any,
        seed: Array,
        rounds: Array,
        steps: Array | None = None,
    ) -> tuple[LearnerState, dict[str, Array]]:
        """One step, or `steps` of them in a loop. Reports their mean metrics, and `is_finite`."""
        step = jax.jit(lambda state: self._step(state, source, seed, rounds))  # Traced once.

        def add_step(_: Array, carry: tuple[LearnerState, Any]) -> tuple[LearnerState, Any]:
            state, metrics = step(carry[0])
            return state, jax.tree.map(jnp.add, carry[1], metrics)

        if steps is None:
            state, metrics = self._step(state, source, seed, rounds)
        else:
            zeros = jax.tree.map(jnp.zeros_like, step.eval_shape(state)[1])
            state, sums = jax.lax.fori_loop(0, steps, add_step, (state, zeros))
            metrics = jax.tree.map(lambda total: total / steps, sums)
        # The last update can spoil the weights after the last loss was measured.
        parts = jax.tree.leaves((metrics, state.variables))
        is_finite = jnp.isfinite(jnp.concatenate([part.ravel() for part in parts])).all()
        return state, metrics | {"is_finite": is_finite}

    def _step(
        self, state: LearnerState, source: Any, seed: Array, rounds: Array
    ) -> tuple[LearnerState, dict[str, Array]]:
        key = devices.device_key(jax.random.fold_in(stream_key(seed, LEARN), state.steps))
        draw_key, symmetry_key, step_key = jax.random.split(key, 3)
        batch = self.draw(source, rounds, state.steps, draw_key)
        if self.config.learner.symmetries:
            batch = examples.augment(batch, symmetry_key)
        return self.learner.step(state, batch, step_key)

    def require_memory(self, resident: dict[str, int], others: dict[str, int]) -> None:
        """In bytes: what stays on the devices, and what their other program needs beside it."""
        config = self.config
        # A lower bound: the backward pass keeps at least two activations of each block.
        features = config.size**2 * config.network.channels * (2 * config.network.blocks + 1)
        batch = config.learner.batch_size * features * np.dtype(devices.compute_dtype()).itemsize
        network = devices.size_in_bytes(self.start_shapes[0]) * devices.count()
        for running in (others, {"a learner step (learner.batch_size)": batch}):
            devices.require_memory(resident | {"the network": network} | running)


def stream_key(seed: Array, stream: int) -> Array:
    return jax.random.fold_in(jax.random.key(seed), stream)


def per_device(name: str, total: int) -> int:
    if total % devices.count():
        raise ZeroError(f"{name} is {total}, which {devices.count()} devices don't divide evenly")
    return total // devices.count()
