"""What a run stores, in an order that a crash at any moment can't break.

A checkpoint is the commit point. Rounds, models, games and metrics are written ahead of it, and a
resume removes whatever is newer. On a pod, every host makes each call here, and the leader
writes all but the others' rounds.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, TypeVar

from flax import struct

from zero.errors import ZeroError
from zero.go import State
from zero.nets.model import Model, network_of
from zero.nets.network import Network
from zero.runtime import files, hosts
from zero.runtime.background import Background
from zero.runtime.checkpoints import Checkpoints
from zero.runtime.paths import Path
from zero.runtime.run_directory import RunDirectory
from zero.search.driver import is_slim
from zero.selfplay import endings
from zero.selfplay.resignation import Tuner
from zero.supervised.data.stored import counts_of
from zero.train import warm_start
from zero.train.config import Command, RunConfig, SupervisedConfig, TrainConfig, conflicts
from zero.train.gate import Gate
from zero.train.learner import LearnerState
from zero.train.learning import Learning
from zero.train.presets import DEFAULT_PRESET, preset

Config = TypeVar("Config", bound=Command)


class Counters(struct.PyTreeNode):
    iteration: int = 0
    rounds: int = 0
    games: int = 0  # finished
    positions: int = 0  # of finished games
    seconds: float = 0.0

    def evaluations(self, config: TrainConfig) -> int:
        """Of the network, in self-play, but for the few roots that `evaluation.recall` adds."""
        moves = config.selfplay.moves
        roots = 1 if is_slim(config.search) else moves
        verdicts = (
            math.ceil(moves / endings.VERDICT_INTERVAL) if config.selfplay.played_out < 1 else 0
        )
        each = moves * config.search.simulations + roots + verdicts
        return self.rounds * config.selfplay.games * each


class Snapshot(struct.PyTreeNode):
    """A checkpoint's contents, with no device axis."""

    learner: LearnerState
    states: State | None  # self-play's games in progress
    counters: Counters
    gate: Gate | None = None
    resignation: Tuner | None = None


def stored_config(run: RunDirectory, kind: type[Config]) -> Config | None:
    stored = run.read_config()
    if stored is None:
        return None
    stored.pop("custom_network", None)
    stored.pop("data_set", None)
    if (command := stored.pop("command", TrainConfig.command)) != kind.command:
        raise ZeroError(
            f"{run.path} holds a run of `zero {command}`; to start from its model, give "
            "--init-from and another --run-dir"
        )
    try:
        return kind().replace(**stored)
    except ZeroError as error:
        raise ZeroError(f"{run.config}: {error}") from None


def starting_config(run_dir: str, preset_name: str | None, init_from: str | None) -> TrainConfig:
    """What a command's flags change: the run's own config, or else the preset.

    So the command that began a run resumes it, even after a release has retuned its preset. A
    run that starts from a model takes that model's network.
    """
    stored = stored_config(RunDirectory(run_dir), TrainConfig)
    if stored is not None and preset_name in (None, stored.preset):
        return stored
    config = preset(preset_name or DEFAULT_PRESET)
    return config.replace(network=network_of(init_from)) if init_from else config


def check_resumable(run: RunDirectory, config: RunConfig, network: Network) -> None:
    """Refuses a directory that holds anything but this same run."""
    stored = stored_config(run, type(config))
    if stored is None:
        if config.init_from is not None:  # Before the directory holds a config that can't start.
            warm_start.source_model(config.init_from, network, config.size)
        return run.require_unused()
    differences = conflicts(stored, config)
    beside = run.read_config() or {}
    if (stored_name := beside.get("custom_network")) != network.name:
        old, new = (name or "the built-in one" for name in (stored_name, network.name))
        differences.append(f"the network is {old}, not {new}")
    if not differences and beside.get("data_set") != (counts := _data_set(config)):
        differences.append(f"its data set has {beside.get('data_set')}, not {counts}")
    if differences:
        raise ZeroError(
            f"the run in {run.path} conflicts with these settings: {'; '.join(differences)}"
        )


def _data_set(config: RunConfig) -> str | None:
    """A data set may move. Another in its place could train on the games that were held out."""
    if not isinstance(config, SupervisedConfig):
        return None
    counts = counts_of(config.data, config.size)
    return f"{counts.games} games ({counts.held_out} held out) of {counts.moves} moves"


class Storage:
    """Needs the run's lock. The `write_` calls return at once, and `check` raises their errors."""

    def __init__(self, run: RunDirectory, programs: Learning) -> None:
        self._run = run
        self._programs = programs
        self._background = Background(before_each=run.lock.confirm)
        with hosts.together():
            if hosts.is_leader() and not files.exists(run.config):
                self._write_config()
        with hosts.together():
            self._checkpoints = Checkpoints(run.checkpoints)
        self._saved: Counters | None = None  # of the latest checkpoint
        self._written_model: int | None = None
        self._interim_model: int | None = None  # kept only until a newer one is saved

    def _write_config(self) -> None:
        config, network = self._programs.config, self._programs.network
        beside = {"command": config.command, "custom_network": network.name}
        if counts := _data_set(config):
            beside["data_set"] = counts
        self._run.write_config(dataclasses.asdict(config) | beside)

    def first_snapshot(self, learner: LearnerState, states: Any) -> Snapshot:
        """From what `Learning.start` returns."""
        return Snapshot(learner, states, Counters())

    def latest(self) -> int | None:
        """The iteration of the latest checkpoint."""
        return None if self._saved is None else self._saved.iteration

    def restore(self, warn: Callable[[str], None]) -> Snapshot | None:
        """The newest checkpoint that the leader can read, or None if there has yet to be one."""
        with hosts.together():
            snapshot = self._newest_readable(warn) if hosts.is_leader() else None
        chosen = hosts.exchange(snapshot and snapshot.counters.iteration)[0]
        if chosen is None:
            return None
        with hosts.together():
            snapshot = snapshot or self._read(chosen)
        self._saved = snapshot.counters
        return snapshot

    def _read(self, iteration: int) -> Snapshot:
        like = self.first_snapshot(*self._programs.start_shapes)
        return self._checkpoints.restore(iteration, like)

    def _newest_readable(self, warn: Callable[[str], None]) -> Snapshot | None:
        unreadable: dict[int, ZeroError] = {}
        for iteration in reversed(self._checkpoints.iterations()):
            try:
                snapshot = self._read(iteration)
            except ZeroError as error:
                unreadable[iteration] = error
                continue
            self._programs.network.check_weights(
                snapshot.learner.variables, self._programs.config.size
            )
            for newer, cause in unreadable.items():
                self._run.lock.confirm()
                warn(f"{cause}; going back to checkpoint {iteration}")
                self._checkpoints.set_aside(newer)
            return snapshot
        if unreadable:
            raise unreadable[max(unreadable)]
        if any(self._run.models.numbers()):
            raise ZeroError(f"the run in {self._run.path} has trained models but no checkpoint")
        return None

    def continue_from(self, counters: Counters, model: Model) -> None:
        """Makes the files agree with a checkpoint, and records this command's limits."""
        self.write_model(model)
        with hosts.together():
            self._background.finish()
            if hosts.is_leader():
                self._run.lock.confirm()
                self._write_config()
                self._run.models.remove_after(counters.iteration)
                self._run.games.remove_after(counters.iteration)

    def model_path(self, iteration: int) -> Path:
        return self._run.models.path(iteration)

    def write_game(self, iteration: int, sgf: str) -> None:
        if hosts.is_leader():
            self._background.start(lambda: files.write_text(self._run.games.path(iteration), sgf))

    def write_model(self, model: Model) -> None:
        if hosts.is_leader() and model.iteration != self._written_model:
            self._written_model = model.iteration
            self._background.start(lambda: model.save(self._run.models.path(model.iteration)))

    def check(self) -> None:
        with hosts.together():
            self._background.check()

    def finish_writing(self) -> None:
        with hosts.together():
            self._background.finish()

    def save(self, snapshot: Snapshot, model: Model) -> None:
        """Checkpoints, then thins what neither this checkpoint nor the one before it needs."""
        self.write_model(model)
        self.finish_writing()  # On every host, so the checkpoint refers to no unwritten shard.
        with hosts.together():
            if hosts.is_leader():
                self._run.lock.confirm()
                self._checkpoints.save(snapshot.counters.iteration, snapshot)
        self._saved = snapshot.counters
        if self._interim_model is not None and hosts.is_leader():
            interim = self._run.models.path(self._interim_model)
            self._background.start(lambda: files.remove(interim))
        is_interim = model.iteration % self._programs.config.model_interval
        self._interim_model = model.iteration if is_interim else None

    def close(self) -> None:
        self._background.close()
        self._checkpoints.close()
