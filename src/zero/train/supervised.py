"""An iteration of learning from a data set: draw games, replay them, and take steps."""

import dataclasses
import math

import jax
import numpy as np
from jax import Array

from zero.errors import ZeroError
from zero.go import Go
from zero.go.position import Position
from zero.nets.network import Network
from zero.runtime import devices, hosts
from zero.runtime.metrics import Metrics
from zero.supervised.data import sampling
from zero.supervised.data.sampling import Sample, Targets
from zero.supervised.data.stored import Split
from zero.train import examples, held_out
from zero.train.config import SupervisedConfig
from zero.train.examples import Examples
from zero.train.learning import PLAY, Learning, stream_key
from zero.train.storage import Snapshot
from zero.train.trainer import Trainer, on_devices

_Pool = tuple[Position, Targets]  # [steps, batch]


class SupervisedPrograms(Learning):
    config: SupervisedConfig

    def __init__(self, config: SupervisedConfig, network: Network) -> None:
        super().__init__(config, network)
        self.games = Split(config.data, config.size, held_out=False)
        if not self.games:
            raise ZeroError(f"{config.data} holds out all of its {config.size}x{config.size} games")
        if config.one_per_game and (self.games.chosen < 0).any():
            raise ZeroError(f"one_per_game is true, but {config.data} marks no position in a game")
        self.held_out = held_out.held_out_games(config.data, config.size) if config.tested else None
        self.replay = devices.parallel(self.pool)
        position = devices.size_in_bytes(jax.eval_shape(Go(config.size).init).position)
        pool = config.steps * config.learner.batch_size * (position + 2 * config.size**2)
        self.require_memory({"an iteration's positions (steps)": 2 * pool}, {})

    def sample(self, iteration: int, shares: int) -> Sample:
        """This host's part of an iteration's games, on so many devices in all."""
        config, chance = self.config, np.random.default_rng([self.config.seed, iteration])
        games = math.ceil(config.steps * self.batch / config.per_game) * shares
        drawn = sampling.draw(self.games, chance, games, config.per_game, config.one_per_game)
        return sampling.gather(self.games, *hosts.own_part(drawn))

    def pool(self, sample: Sample, seed: Array, iteration: Array) -> _Pool:
        key = devices.device_key(jax.random.fold_in(stream_key(seed, PLAY), iteration))
        order = jax.random.permutation(key, sample.moves.size)[: self.config.steps * self.batch]
        return jax.tree.map(lambda field: field[order.reshape(-1, self.batch)], sample.replayed())

    def draw(self, source: _Pool, rounds: Array, step: Array, key: Array) -> Examples:
        batch = jax.tree.map(lambda field: field[step % self.config.steps], source)
        return examples.from_records(self.network, *batch)


class SupervisedTrainer(Trainer):
    _config: SupervisedConfig
    _programs: SupervisedPrograms

    def _pick_up(self, start: Snapshot) -> None:
        """The iteration's number alone decides its games."""

    def _iterate(self) -> Metrics:
        config, programs, iteration = self._config, self._programs, self.counters.iteration
        sample = devices.shard(programs.sample(iteration, devices.count()))
        pool = programs.replay(sample, self._seed, on_devices(iteration))
        metrics = self._learn(pool, config.steps)
        positions = self._steps * config.learner.batch_size
        self.counters = dataclasses.replace(self.counters, positions=positions)
        if programs.held_out is not None:
            found = held_out.measure(
                self.model(), programs.held_out, config.tested, config.one_per_game
            )
            if config.network.has_policy:
                metrics["held_out_accuracy"] = found.accuracy
            if found.value_error is not None and config.learner.value_weight:
                metrics["held_out_value_error"] = found.value_error
        return {"positions": positions} | metrics

    def headline(self, metrics: Metrics) -> str:
        line = f"positions {metrics['positions']:,}  loss {metrics['loss']:.3f}"
        if "held_out_accuracy" in metrics:
            line += f"  held-out accuracy {metrics['held_out_accuracy']:.1%}"
        if "held_out_value_error" in metrics:
            line += f"  held-out value error {metrics['held_out_value_error']:.3f}"
        return line
