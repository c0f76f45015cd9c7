"""What every kind of run has: a learner on the devices, a model, and checkpoints."""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from zero.errors import ZeroError
from zero.nets.model import Model
from zero.nets.network import Variables
from zero.runtime import devices, hosts
from zero.runtime.metrics import Metrics
from zero.train import warm_start
from zero.train.learning import Learning
from zero.train.storage import Snapshot, Storage


class Trainer(abc.ABC):
    """A run's state on the devices. Its branches read only what is the same on every host."""

    def __init__(self, programs: Learning, storage: Storage, warn: Callable[[str], None]) -> None:
        """Picks up the run's latest checkpoint, or starts the run with one."""
        self._programs = programs
        self._storage = storage
        self._config = programs.config
        self._flops = programs.network.flops(self._config.size)
        start = storage.restore(warn) or self._first_snapshot()
        self.counters = start.counters
        self._seed = on_devices(self._config.seed)
        self._learner = devices.replicate(start.learner)
        self._steps = int(start.learner.steps)
        self._pick_up(start)
        storage.continue_from(self.counters, self.model())
        self.save(self.counters.seconds)

    def _first_snapshot(self) -> Snapshot:
        config, programs = self._config, self._programs
        learner, states = jax.jit(programs.start)(np.int32(config.seed))
        if config.init_from is not None:
            with hosts.together():
                model = warm_start.source_model(config.init_from, programs.network, config.size)
            weights = warm_start.transplant(model, learner.variables)
            learner = learner.replace(variables=weights, averaged=weights)
        return self._storage.first_snapshot(*jax.device_get((learner, states)))

    @abc.abstractmethod
    def _pick_up(self, start: Snapshot) -> None:
        """Takes from a checkpoint what this kind of run adds to it."""

    @abc.abstractmethod
    def _iterate(self) -> Metrics:
        """The work of iteration `counters.iteration`."""

    @abc.abstractmethod
    def headline(self, metrics: Metrics) -> str:
        """What a person watching is told of an iteration."""

    def iterate(self) -> Metrics:
        iteration = self.counters.iteration + 1
        self.counters = dataclasses.replace(self.counters, iteration=iteration)
        metrics = self._iterate()
        if iteration % self._config.model_interval == 0:
            self._storage.write_model(self.model())
        spent = {"steps": self._steps, "teraflops": self.teraflops()}
        return {"iteration": iteration} | spent | metrics

    def _evaluations(self) -> int:
        """Of the network, outside the learner."""
        return 0

    def teraflops(self) -> float:
        """The network's work so far. A gradient costs three evaluations."""
        trained_on = self._steps * self._config.learner.batch_size
        return (self._evaluations() + 3 * trained_on) * self._flops / 1e12

    def _learn(self, source: Any, steps: int) -> Metrics:
        self._steps += steps
        self._learner, reports = self._programs.take_steps(
            self._learner, source, self._seed, on_devices(self.counters.rounds), steps
        )
        metrics = jax.tree.map(lambda *values: float(np.mean(values)), *devices.first(reports))
        if metrics.pop("is_finite") < 1:
            raise ZeroError(
                "the loss or the weights became non-finite in iteration "
                f"{self.counters.iteration}; the last good checkpoint, of iteration "
                f"{self._storage.latest()}, is still the latest. A new run with a lower "
                "learner.learning_rate may avoid this"
            )
        return metrics

    def _playing_weights(self) -> Variables:
        """On the devices."""
        return self._learner.averaged

    def model(self) -> Model:
        weights, config = devices.first(self._playing_weights()), self._config
        iteration = self.counters.iteration
        return Model(self._programs.network, weights, config.size, config.komi, iteration)

    def _snapshot(self) -> Snapshot:
        return Snapshot(devices.first(self._learner), None, self.counters)

    def save(self, seconds: float) -> None:
        """Checkpoints this iteration, unless that is done. `seconds` is the run's time so far."""
        if self._storage.latest() != self.counters.iteration:
            self.counters = dataclasses.replace(self.counters, seconds=seconds)
            self._storage.save(self._snapshot(), self.model())


def on_devices(number: int) -> Any:
    return devices.replicate(np.int32(number))
