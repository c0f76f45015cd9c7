"""What a run stores, in an order that a crash at any moment can't break.

A checkpoint is the commit point. Rounds, models, games and metrics are written ahead of it, and a
resume removes whatever is newer. On a pod every host makes each call here. Each writes its own
rounds, and the leader writes everything else.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from zero.errors import ZeroError
from zero.nets.model import Model, read_stored
from zero.nets.network import Variables
from zero.run import migrations
from zero.run.rounds import Rounds
from zero.runtime import files, hosts, trees
from zero.runtime.background import Background
from zero.runtime.checkpoints import Checkpoints
from zero.runtime.run_directory import RunDirectory

State = dict[str, Any]  # a task's pytrees by name, on the host and with no device axis


@dataclasses.dataclass(frozen=True)
class Counters:
    """The whole run's work so far."""

    iteration: int = 0
    seconds: float = 0.0
    teraflops: float = 0.0  # of the network, in playing and in learning
    stages: int = 0  # that have begun since the first
    # For each board size, the numbers of the stored rounds of self-play that its window holds.
    rounds: Mapping[int, range] = dataclasses.field(default_factory=dict)
    evaluations: int = 0  # of the network, in self-play
    games: int = 0  # that were finished
    positions: int = 0  # of those games, or else those learned from

    def plus(self, **more: Any) -> "Counters":
        totals = {name: getattr(self, name) + amount for name, amount in more.items()}
        return dataclasses.replace(self, **totals)

    def rounds_on(self, size: int) -> range:
        return self.rounds.get(size, range(1, 1))

    def plus_round(self, size: int, most_held: int) -> "Counters":
        held = self.rounds_on(size)
        held = range(held.start, held.stop + 1)[-most_held:]
        return dataclasses.replace(self, rounds={**self.rounds, size: held})

    def stored(self) -> dict[str, Any]:
        rounds = {str(size): np.array([r.start, r.stop]) for size, r in self.rounds.items()}
        return dataclasses.asdict(self) | {"rounds": rounds}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Counters":
        rounds = {int(size): range(*ends) for size, ends in stored["rounds"].items()}
        return dataclasses.replace(cls(**stored), rounds=rounds)


class Storage:
    """It needs the run's lock. The `write_` calls return at once; `check` raises their errors."""

    def __init__(
        self, run: RunDirectory, model_interval: int, size: int, warn: Callable[[str], None]
    ) -> None:
        self._run = run
        self._warn = warn
        self._model_interval = model_interval
        self._size = size
        self._background = Background(before_each=run.lock.confirm)
        with hosts.together():
            self._checkpoints = Checkpoints(run.checkpoints)
            self._rounds = {size: Rounds(run.replay, self._background)}
            for other in run.other_sizes():
                self._rounds_on(other)
        self.saved: Counters | None = None  # of the latest checkpoint
        self.kept = 0  # the iteration of the latest model that this trainer keeps for good
        self._written_model: int | None = None
        self._interim_model: int | None = None  # which is kept only until a newer one is saved

    def _rounds_on(self, size: int) -> Rounds:
        if size not in self._rounds:
            self._rounds[size] = Rounds(self._run.other_replay(size), self._background)
        return self._rounds[size]

    def restore(self) -> tuple[State, Counters] | None:
        """The newest checkpoint that the leader can read, as nested dicts, or else None."""
        with hosts.together():
            found = self._newest_readable() if hosts.is_leader() else None
        chosen = hosts.exchange(found and found[1].iteration)[0]
        if chosen is None:
            return None
        with hosts.together():
            found = found or self._read(chosen)
        self.saved = found[1]
        return found

    def _read(self, iteration: int) -> tuple[State, Counters]:
        stored = migrations.checkpoint(self._checkpoints.restore(iteration), self._run, self._size)
        return stored, Counters.from_stored(stored.pop("counters"))

    def _newest_readable(self) -> tuple[State, Counters] | None:
        unreadable: dict[int, ZeroError] = {}
        for iteration in reversed(self._checkpoints.iterations()):
            try:
                found = self._read(iteration)
            except ZeroError as error:
                unreadable[iteration] = error
                continue
            for newer, cause in unreadable.items():
                self._run.lock.confirm()
                self._warn(f"{cause}; going back to checkpoint {iteration}")
                self._checkpoints.set_aside(newer)
            return found
        if unreadable:
            raise unreadable[max(unreadable)]
        if any(self._run.models.numbers()):
            raise ZeroError(f"the run in {self._run.path} has trained models but no checkpoint")
        return None

    def continue_from(self, counters: Counters, model: Model) -> None:
        """Makes the files agree with a checkpoint."""
        with hosts.together():
            for size, rounds in self._rounds.items():
                rounds.remove_after(counters.rounds_on(size).stop - 1)
        self.write_model(model)
        with hosts.together():
            self._background.finish()
            if hosts.is_leader():
                self._run.lock.confirm()
                self._run.models.remove_after(counters.iteration)
                self._run.games.remove_after(counters.iteration)

    def kept_rounds(
        self, size: int, numbers: range, games: int, like: Any
    ) -> Iterator[tuple[int, Any]]:
        """Each number, with this host's share of that round of `games` slots.

        A round that is missing or damaged on any host is None on all of them.
        """
        for number in numbers:
            moves, cause = None, None
            with hosts.together():
                try:
                    moves = self._read_round(size, number, games, like)
                except files.UnusableError as error:
                    cause = str(error)[-hosts.MAX_ERROR_CHARACTERS :]
            if cause := next(filter(None, hosts.exchange(cause)), None):
                self._warn(f"{cause}; going on with a smaller window, of the rounds after it")
            yield number, None if cause else moves

    def _read_round(self, size: int, number: int, games: int, like: Any) -> Any:
        try:
            columns = self._rounds_on(size).read(number, games)
            return trees.from_dicts(like, migrations.round_columns(columns))
        except ZeroError:
            raise
        except (ValueError, KeyError) as error:  # Damage to a zip's directory can hide arrays.
            raise files.UnusableError(f"round {number} of {size}x{size} is damaged") from error

    def kept_weights(self, iteration: int) -> Variables:
        self.finish_writing()
        return read_stored(self._run.models.path(iteration))[1]

    def write_round(self, size: int, number: int, moves: Any) -> None:
        self._rounds_on(size).write(number, moves)

    def write_game(self, iteration: int, sgf: str) -> None:
        if hosts.is_leader():
            self._background.start(lambda: files.write_text(self._run.games.path(iteration), sgf))

    def write_model(self, model: Model) -> None:
        if hosts.is_leader() and model.iteration != self._written_model:
            self._written_model = model.iteration
            self._background.start(lambda: model.save(self._run.models.path(model.iteration)))

    def keep_model(self, model: Model) -> None:
        self.kept = model.iteration
        self.write_model(model)

    def check(self) -> None:
        with hosts.together():
            self._background.check()

    def finish_writing(self) -> None:
        with hosts.together():
            self._background.finish()

    def save(self, state: State, counters: Counters, model: Model) -> None:
        """Checkpoints, then removes what neither this checkpoint nor the one before it needs."""
        self.write_model(model)
        self.finish_writing()  # On every host, so the checkpoint refers to no unwritten shard.
        with hosts.together():
            if hosts.is_leader():
                self._run.lock.confirm()
                whole = state | {"counters": counters.stored()}
                self._checkpoints.save(counters.iteration, whole)
        before, self.saved = self.saved, counters
        for size, held in before.rounds.items() if before else ():
            self._rounds_on(size).remove_before(held.start)
        if self._interim_model is not None and hosts.is_leader():
            interim = self._run.models.path(self._interim_model)
            self._background.start(lambda: files.remove(interim))
        is_kept = model.iteration == self.kept or model.iteration % self._model_interval == 0
        self._interim_model = None if is_kept else model.iteration

    def close(self) -> None:
        self._background.close()
        self._checkpoints.close()
