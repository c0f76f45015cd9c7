"""A learner's state on the devices, and the host's side of its steps. Each task has one."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import serialization
from jax import Array

from zero.errors import ZeroError
from zero.learn import growth, optimizers, warm_start
from zero.learn.learner import Learner, LearnerState, Source
from zero.nets.network import Variables
from zero.runtime import devices, seeds
from zero.runtime.metrics import Metrics

# The host runs ahead of the devices. If it filled their queues, CPU devices could deadlock.
_MOST_CALLS_AHEAD = 8
# A network that knows nothing scores under 6 on each of these. Past the limit it has diverged.
_WATCHED, _MOST_LOSS = ("policy_loss", "value_loss", "ownership_loss"), 100.0


class DivergenceError(ZeroError):
    """The loss has blown up, or the weights are no longer finite."""


class Trainer:
    state: LearnerState  # on the devices, once `restore` has been called
    heaviest = 1.0  # the largest `Example.weight`

    def __init__(self, learner: Learner, size: int, seed: int) -> None:
        devices.share_of("learner.batch_size", learner.config.batch_size)
        self.learner = learner
        self.network = learner.network
        self.shapes: LearnerState = jax.eval_shape(learner.start, self.network.shapes(size))
        self.steps = 0
        self._size = size
        self._seed = seed

    def identity(self) -> dict[str, str | None]:
        """Names the user's code, which a resumed run must be given again."""
        optimizer, params = self.learner.custom_optimizer, self.shapes.variables["params"]
        return {
            "custom_network": self.network.name,
            "custom_optimizer": optimizer and optimizers.describe(optimizer, params),
        }

    def require_memory(
        self, resident: dict[str, int], other_program: dict[str, int], size: int
    ) -> None:
        """In bytes: what the task keeps on the devices, and what its other program needs."""
        network, batch_size = self.network.config, self.learner.config.batch_size
        # A lower bound: the backward pass keeps at least two activations of each block.
        features = size**2 * network.channels * (2 * network.blocks + 1)
        step = batch_size * features * np.dtype(devices.compute_dtype()).itemsize
        resident = resident | {"the network": devices.size_in_bytes(self.shapes) * devices.count()}
        for running in (other_program, {"a learner step (learner.batch_size)": step}):
            devices.require_memory(resident | running)

    def first_state(self, init_from: str | None) -> LearnerState:
        """On the host. Its weights are random, or else those of the model `init_from`."""
        kept = warm_start.read_weights(init_from, self.network, self._size) if init_from else {}
        return jax.device_get(_first_state(self.learner, self._size, np.int32(self._seed), kept))

    def carry_over(self, earlier: LearnerState) -> LearnerState:
        """An earlier stage's state, for this network and optimiser. It plays as it did."""
        fresh = self.first_state(None)
        stored = growth.transplant(*map(serialization.to_state_dict, (earlier, fresh)))
        return jax.device_get(serialization.from_state_dict(fresh, stored))

    def restore(self, state: LearnerState) -> None:
        self.network.check_weights(state.variables, self._size)
        self.state, self.steps = devices.replicate(state), int(state.steps)

    def call_for(self, source: Any) -> devices.Call:
        """The learner's program, for a source of these shapes."""
        count = [devices.NUMBER] if _loops_on_device() else []
        shapes = self.shapes, source, devices.NUMBER, devices.REAL, *count
        return devices.Call(self.learner.learn, shapes)

    def take_steps(self, source: Source, steps: int, scale: float = 1.0) -> Metrics:
        """Returns the mean of each metric over the steps."""
        (metrics,) = self.take_turns([source], [steps], scale)
        return {"steps": self.steps} | metrics

    def take_turns(
        self, sources: Sequence[Source], steps: Sequence[int], scale: float
    ) -> list[Metrics]:
        """The same for each of several sources, whose steps are spread evenly among one another."""
        is_looped = _loops_on_device()
        turns = sorted(((n + 0.5) / each, at) for at, each in enumerate(steps) for n in range(each))
        calls = [(at, 1) for _, at in turns]
        if is_looped:
            calls = [(at, len(list(run))) for at, run in itertools.groupby(at for at, _ in calls)]
        numbers = devices.number(self._seed), devices.replicate(np.float32(scale))
        reports = []
        for at, count in calls:
            looped = [devices.number(count)] if is_looped else []
            self.state, report = self.learner.learn(self.state, sources[at], *numbers, *looped)
            reports.append(report)
            jax.block_until_ready(reports[-_MOST_CALLS_AHEAD - 1 : -_MOST_CALLS_AHEAD])
        # Random weights may start far worse than knowing nothing.
        most = _MOST_LOSS * self.heaviest * (1 if self.steps else 100)
        self.steps += sum(steps)
        reports = devices.first(reports)
        if min(report.pop("is_finite") for report in reports) < 1:
            raise DivergenceError("the loss or the weights became non-finite")
        means = [
            mean_of(reports, [count * (at == source) for at, count in calls])
            for source in range(len(sources))
        ]
        for metrics, name in itertools.product(means, _WATCHED):
            if abs(metrics.get(name, 0)) > most:
                raise DivergenceError(f"{name} rose to {metrics[name]:.2g}")
        return means

    def teraflops(self, steps: int, evaluations: int = 0, size: int | None = None) -> float:
        """The network's work in so many steps and evaluations. A gradient counts as three."""
        trained_on = steps * self.learner.config.batch_size
        return (evaluations + 3 * trained_on) * self.network.flops(size or self._size) / 1e12


def mean_of(reports: Sequence[Metrics], weights: Sequence[int]) -> Metrics:
    return jax.tree.map(lambda *values: float(np.average(values, weights=weights)), *reports)


def _loops_on_device() -> bool:
    """Inside a loop, XLA runs a convolution's gradient five times slower on a CPU."""
    return devices.platform() != "cpu"


# It runs once, so optimising it would take far longer than it saved.
@functools.partial(
    jax.jit, static_argnums=(0, 1), compiler_options={"xla_backend_optimization_level": 0}
)
def _first_state(learner: Learner, size: int, seed: Array, kept: Variables) -> LearnerState:
    fresh = learner.network.init(seeds.stream(seed, seeds.INIT), size)
    return learner.start(growth.transplant(kept, fresh))
