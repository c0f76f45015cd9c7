"""One iteration of AlphaGo Zero: play, store the games, learn from the window."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from zero.errors import ZeroError
from zero.go import records
from zero.nets.model import Model
from zero.runtime import devices, hosts
from zero.runtime.metrics import Metrics
from zero.selfplay.games import Moves
from zero.selfplay.summary import SampleGame, Tally
from zero.train import warm_start
from zero.train.programs import Programs
from zero.train.storage import Counters, Snapshot, Storage


class Trainer:
    """A run's state on the devices. Its branches read only what is the same on every host."""

    def __init__(self, programs: Programs, storage: Storage, warn: Callable[[str], None]) -> None:
        """Picks up the run's latest checkpoint, or starts the run with one."""
        self._programs = programs
        self._storage = storage
        self._config = programs.config
        self._flops = programs.network.flops(self._config.size)
        start = storage.restore(warn)
        if start is None:
            start = self._first_snapshot()
        self.counters = start.counters
        self._seed = _on_devices(self._config.seed)
        self._learner = devices.replicate(start.learner)
        self._steps = int(start.learner.steps)
        self._states = devices.shard(hosts.own_part(start.states))
        self._replay = programs.empty_replay()
        # Storing the same rounds again, in order, rebuilds the same window.
        for number, moves in storage.rounds_in_window(self.counters.rounds):
            jax.block_until_ready(self._store(moves, number))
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
        learner, states = jax.device_get((learner, states))
        return Snapshot(learner, states, Counters())

    def iterate(self) -> Metrics:
        tally, sample = self._play_until_games_end()
        before, config = self.counters, self._config
        self.counters = counters = dataclasses.replace(
            before,
            iteration=before.iteration + 1,
            games=before.games + int(tally.games),
            positions=before.positions + int(tally.positions),
        )
        learned = self._learn()
        self._write_game(sample)
        if counters.iteration % config.model_interval == 0:
            self._storage.write_model(self.model())
        return {
            "iteration": counters.iteration,
            "games": counters.games,
            "positions": counters.positions,
            "evaluations": counters.evaluations(config),
            "steps": self._steps,
            "teraflops": self.teraflops(),
            **learned,
            **tally.rates(),
        }

    def teraflops(self) -> float:
        """The network's work so far. A gradient costs three evaluations."""
        trained_on = self._steps * self._config.learner.batch_size
        return (self.counters.evaluations(self._config) + 3 * trained_on) * self._flops / 1e12

    def _play_until_games_end(self) -> tuple[Tally, SampleGame]:
        """Plays a round, and more only while some device has finished no game to learn from."""
        tallies: list[Tally] = []
        samples: list[SampleGame] = []
        while not tallies or not np.all(sum(tally.games for tally in tallies)):
            rounds = self.counters.rounds
            self._states, moves = self._programs.play(
                self._learner.averaged, self._states, self._seed, _on_devices(rounds)
            )
            tally, sample = self._store(moves, rounds + 1)
            self._storage.write_round(rounds + 1, moves)
            self.counters = dataclasses.replace(self.counters, rounds=rounds + 1)
            tally, sample = devices.first((tally, sample))
            tallies.append(tally)
            samples.append(sample)
        total = jax.tree.map(lambda *parts: np.sum(parts), *tallies)
        return total, next(sample for sample in samples if sample.length)

    def _store(self, moves: Moves, number: int) -> tuple[Tally, SampleGame]:
        self._replay, tally, sample = self._programs.store(
            self._replay, moves, _on_devices(number - 1)
        )
        return tally, sample

    def _learn(self) -> Metrics:
        """Takes the steps that keep positions drawn at `reuse` times positions played."""
        config, counters = self._config.learner, self.counters
        due = math.ceil(counters.positions * config.reuse / config.batch_size)
        steps = max(1, due - self._steps)
        self._steps += steps
        self._learner, reports = self._programs.take_steps(
            self._learner, self._replay, self._seed, _on_devices(counters.rounds), steps
        )
        metrics = jax.tree.map(lambda *values: float(np.mean(values)), *devices.first(reports))
        if metrics.pop("is_finite") < 1:
            raise ZeroError(
                f"the loss or the weights became non-finite in iteration {counters.iteration}; "
                f"the last good checkpoint, of iteration {self._storage.latest()}, is still the "
                "latest. A new run with a lower learner.learning_rate may avoid this"
            )
        return metrics

    def _write_game(self, sample: SampleGame) -> None:
        name = f"Zero, iteration {self.counters.iteration}"
        score = float(sample.score)
        sgf = records.to_sgf(
            sample.actions[: int(sample.length)].tolist(),
            size=self._config.size,
            komi=float(sample.komi),
            handicap=np.flatnonzero(sample.handicap).tolist(),
            score=score,
            result=None if sample.is_counted else "B+R" if score > 0 else "W+R",
            black=name,
            white=name,
        )
        self._storage.write_game(self.counters.iteration, sgf)

    def model(self) -> Model:
        weights, config = devices.first(self._learner.averaged), self._config
        iteration = self.counters.iteration
        return Model(self._programs.network, weights, config.size, config.komi, iteration)

    def save(self, seconds: float) -> None:
        """Checkpoints this iteration, unless that is done. `seconds` is the run's time so far."""
        if self._storage.latest() != self.counters.iteration:
            self.counters = dataclasses.replace(self.counters, seconds=seconds)
            learner, states = devices.first(self._learner), hosts.gather(self._states)
            self._storage.save(Snapshot(learner, states, self.counters), self.model())


def _on_devices(number: int) -> Any:
    return devices.replicate(np.int32(number))
