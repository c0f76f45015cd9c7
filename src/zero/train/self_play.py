"""One iteration of AlphaGo Zero: play, store the games, learn from the window."""

import dataclasses
import math

import jax
import numpy as np

from zero import records
from zero.nets.network import Variables
from zero.runtime import devices, hosts
from zero.runtime.metrics import Metrics
from zero.selfplay.games import Moves
from zero.selfplay.summary import SampleGame, Tally
from zero.train.config import TrainConfig
from zero.train.programs import Programs
from zero.train.self_play_storage import SelfPlayStorage
from zero.train.storage import Snapshot
from zero.train.trainer import Trainer, on_devices


class SelfPlayTrainer(Trainer):
    _config: TrainConfig
    _programs: Programs
    _storage: SelfPlayStorage

    def _pick_up(self, start: Snapshot) -> None:
        self._gate, self._tuner = start.gate, start.resignation
        self._best = self._gate and devices.replicate(self._gate.best)
        self._states = devices.shard(hosts.own_part(start.states))
        self._replay = self._programs.empty_replay()
        # Storing the same rounds again, in order, rebuilds the same window.
        for number, moves in self._storage.rounds_in_window(self.counters.rounds):
            jax.block_until_ready(self._store(moves, number))

    def _snapshot(self) -> Snapshot:
        states = hosts.gather(self._states)
        return super()._snapshot().replace(states=states, gate=self._gate, resignation=self._tuner)

    def _playing_weights(self) -> Variables:
        return self._best or self._learner.averaged

    def _evaluations(self) -> int:
        return self.counters.evaluations(self._config) + (
            self._gate.evaluations if self._gate else 0
        )

    def _iterate(self) -> Metrics:
        tally, sample = self._play_until_games_end()
        before, config = self.counters, self._config
        self.counters = counters = dataclasses.replace(
            before,
            games=before.games + int(tally.games),
            positions=before.positions + int(tally.positions),
        )
        # Keeps the positions drawn at `reuse` times the positions played.
        due = math.ceil(counters.positions * config.learner.reuse / config.learner.batch_size)
        learned = self._learn(self._replay, steps=max(1, due - self._steps))
        self._write_game(sample)
        return {
            "games": counters.games,
            "positions": counters.positions,
            "evaluations": counters.evaluations(config),
            **learned,
            **tally.rates(),
            **self._tune_resignation(tally),
            **self._challenge(),
        }

    def _play_until_games_end(self) -> tuple[Tally, SampleGame]:
        """Plays a round, and more only while some device has finished no game to learn from."""
        tallies: list[Tally] = []
        samples: list[SampleGame] = []
        threshold = self._tuner and devices.replicate(
            self._tuner.threshold(self._config.resignation)
        )
        while not tallies or not np.all(sum(tally.games for tally in tallies)):
            rounds = self.counters.rounds
            self._states, moves = self._programs.play(
                self._playing_weights(), self._states, self._seed, on_devices(rounds), threshold
            )
            tally, sample = self._store(moves, rounds + 1)
            self._storage.write_round(rounds + 1, moves)
            self.counters = dataclasses.replace(self.counters, rounds=rounds + 1)
            tally, sample = devices.first((tally, sample))
            tallies.append(tally)
            samples.append(sample)
        total = jax.tree.map(lambda *parts: np.sum(parts, axis=(0, 1)), *tallies)
        return total, next(sample for sample in samples if sample.length)

    def _store(self, moves: Moves, number: int) -> tuple[Tally, SampleGame]:
        self._replay, tally, sample = self._programs.store(
            self._replay, moves, on_devices(number - 1)
        )
        return tally, sample

    def _tune_resignation(self, tally: Tally) -> Metrics:
        if self._tuner is None or tally.evidence is None:
            return {}
        self._tuner = self._tuner.after(tally.evidence, self._config.resignation)
        return self._tuner.metrics(self._config.resignation)

    def _challenge(self) -> Metrics:
        if self._gate is None:
            return {}
        result: Metrics = {}
        if self._gate.is_due(self._config, self._steps):
            challenger = devices.first(self._learner.averaged)
            self._gate, result = self._gate.challenged(
                self._config, self._programs.network, challenger, self._steps
            )
            self._best = devices.replicate(self._gate.best)
        return result | self._gate.metrics()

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

    def headline(self, metrics: Metrics) -> str:
        line = (
            f"games {metrics['games']:,}  loss {metrics['loss']:.3f}  "
            f"length {metrics['game_length']:.0f}  Black wins {metrics['black_win_rate']:.0%}"
        )
        if "gate_score" in metrics:
            verdict = "promoted" if metrics["gate_score"] > self._config.gate.score else "rejected"
            line += f"  {verdict} at {metrics['gate_score']:.1%}"
        return line
