"""Learning from a data set. An iteration draws games, replays them, and takes steps."""

import dataclasses
import math
import os
from typing import Any

import jax
import numpy as np
import optax
from flax import struct
from jax import Array

from zero.errors import ZeroError
from zero.go import Go
from zero.go.position import Position
from zero.learn.learner import Learner
from zero.learn.trainer import Trainer
from zero.nets.head import Example
from zero.nets.model import Model
from zero.nets.network import Network
from zero.run.storage import Counters, State, Storage
from zero.run.task import Say, Task
from zero.runtime import devices, hosts, paths, seeds
from zero.runtime.devices import NUMBER, Call
from zero.runtime.metrics import Metrics
from zero.settings import preset_named
from zero.supervised import held_out
from zero.supervised.config import DEFAULT_PRESET, PRESETS, WITH_A_TEACHER, SupervisedConfig
from zero.supervised.data import sampling
from zero.supervised.data.sampling import Sample, Targets
from zero.supervised.data.stored import Split, counts_of, read_summary


def supervised_preset(
    name: str, data: str | os.PathLike[str], /, **changes: Any
) -> SupervisedConfig:
    """A preset for learning from `data`. Its size is by default that of most of the games."""
    config, summary = preset_named(name, PRESETS), read_summary(data)
    if summary.teacher and name == DEFAULT_PRESET:
        config = config.replace(**WITH_A_TEACHER)
    config = config.replace(data=str(paths.local(data).absolute()), size=summary.commonest_size)
    return config.replace(**changes)


class Batches(struct.PyTreeNode):
    """The learner's `Source`: an iteration's positions. The leading axes are [steps, batch]."""

    positions: Position
    targets: Targets

    def draw(self, step: Array, key: Array, count: int) -> Example:
        batch = jax.tree.map(lambda field: field[step % len(field)], self)
        return jax.vmap(sampling.example_of)(batch.positions, batch.targets)


@dataclasses.dataclass(frozen=True)
class _Replayer:
    steps: int
    batch: int  # on one device

    def batches(self, sample: Sample, key: Array) -> Batches:
        order = jax.random.permutation(key, sample.moves.size)[: self.steps * self.batch]
        shuffled = order.reshape(self.steps, self.batch)
        return Batches(*jax.tree.map(lambda field: field[shuffled], sample.replayed()))

    @devices.program()
    def replay(self, sample: Sample, seed: Array, iteration: Array) -> Batches:
        return self.batches(sample, seeds.device_key(seed, seeds.PLAY, iteration))


class Supervised(Task):
    def __init__(
        self,
        config: SupervisedConfig,
        network: Network,
        optimizer: optax.GradientTransformation | None = None,
    ) -> None:
        self.config = config
        self.trainer = Trainer(
            Learner(network, config.learner, optimizer), config.size, config.seed
        )
        self.shapes = {"learner": self.trainer.shapes}
        self._games = Split(config.data, config.size, held_out=False)
        if not self._games:
            raise ZeroError(f"{config.data} holds out all of its {config.size}x{config.size} games")
        self._games.require_labels()
        if config.one_per_game and (self._games.has_labels or (self._games.chosen < 0).any()):
            raise ZeroError(f"one_per_game is true, but {config.data} marks no position in a game")
        self._tested = held_out.held_out_games(config.data, config.size) if config.tested else None
        # A data set may move, but another in its place could train on the held-out games.
        counts = counts_of(config.data, config.size)
        games = f"{counts.games} games ({counts.held_out} held out) of {counts.moves} moves"
        summary = read_summary(config.data)
        if counts.labels:
            games += f", with {counts.labels} labels by the teacher {summary.teacher_digest}"
        self.identity = self.trainer.identity() | {"data_set": games}
        self.learns_from = (*summary.learned_from, *summary.teacher)

        position = devices.size_in_bytes(jax.eval_shape(Go(config.size).init).position)
        targets = (6 if counts.labels else 2) * config.size**2
        drawn = config.steps * config.learner.batch_size * (position + targets)
        self.trainer.require_memory(
            {"an iteration's positions (steps)": 2 * drawn}, {}, config.size
        )
        self._replayer = _Replayer(config.steps, config.learner.batch_size // devices.count())
        sample = sampling.gather(self._games, *self._draw(iteration=0, shares=1))
        batches = jax.eval_shape(lambda s: self._replayer.batches(s, jax.random.key(0)), sample)
        self.programs = [
            self.trainer.call_for(batches),
            Call(self._replayer.replay, (sample, NUMBER, NUMBER)),
        ]

    def iterate(self, counters: Counters, step_scale: float, say: Say) -> tuple[Counters, Metrics]:
        config, trainer, iteration = self.config, self.trainer, counters.iteration
        drawn = hosts.own_part(self._draw(iteration, shares=devices.count()))
        sample = devices.shard(sampling.gather(self._games, *drawn))
        seed, number = devices.number(config.seed), devices.number(iteration)
        batches = self._replayer.replay(sample, seed, number)
        metrics = trainer.take_steps(batches, config.steps, step_scale)
        if self._tested is not None:
            found = held_out.measure(
                self.model(iteration), self._tested, config.tested, config.one_per_game
            )
            if trainer.network.has_policy:
                metrics["held_out_accuracy"] = found.accuracy
            if found.value_error is not None and config.learner.value_weight:
                metrics["held_out_value_error"] = found.value_error
            if found.teacher is not None and found.teacher.policy_divergence is not None:
                metrics["held_out_policy_divergence"] = found.teacher.policy_divergence
        positions = config.steps * config.learner.batch_size
        counters = counters.plus(positions=positions, teraflops=trainer.teraflops(config.steps))
        return counters, {"positions": counters.positions} | metrics

    def _draw(self, iteration: int, shares: int) -> tuple[np.ndarray, np.ndarray]:
        """Games and their moves for so many devices. The iteration's number alone decides them."""
        config, chance = self.config, np.random.default_rng([self.config.seed, iteration])
        games = math.ceil(config.steps * self._replayer.batch / config.per_game) * shares
        return sampling.draw(self._games, chance, games, config.per_game, config.one_per_game)

    def headline(self, metrics: Metrics) -> str:
        line = f"positions {metrics['positions']:,}  loss {metrics['loss']:.3f}"
        if "held_out_accuracy" in metrics:
            line += f"  held-out accuracy {metrics['held_out_accuracy']:.1%}"
        if "held_out_value_error" in metrics:
            line += f"  held-out value error {metrics['held_out_value_error']:.3f}"
        return line

    def init(self) -> State:
        return {"learner": self.trainer.first_state(self.config.init_from)}

    def carry_over(self, state: State) -> State:
        return {"learner": self.trainer.carry_over(state["learner"])}

    def restore(self, state: State, counters: Counters, storage: Storage) -> None:
        self.trainer.restore(state["learner"])

    def state(self) -> State:
        return {"learner": devices.first(self.trainer.state)}

    def model(self, iteration: int) -> Model:
        weights, config = devices.first(self.trainer.state.averaged), self.config
        return Model(self.trainer.network, weights, config.size, config.komi, iteration)
