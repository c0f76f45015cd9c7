"""What a run stores, in an order that a crash at any moment can't break.

A checkpoint is the commit point. Rounds, models, games and metrics are written ahead of it, and a
resume removes whatever is newer. On a pod every host makes each call here. Each writes its own
rounds, and the leader writes everything else.
"""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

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
    rounds: int = 0  # of self-play that were stored
    evaluations: int = 0  # of the network, in those rounds
    games: int = 0  # that were finished
    positions: int = 0  # of those games, or else those learned from

    def plus(self, **more: Any) -> "Counters":
        totals = {name: getattr(self, name) + amount for name, amount in more.items()}
        return dataclasses.replace(self, **totals)


class Storage:
    """It needs the run's lock. The `write_` calls return at once; `check` raises their errors."""

    def __init__(self, run: RunDirectory, model_interval: int, rounds_kept: int) -> None:
        self._run = run
        self._model_interval = model_interval
        self._rounds_kept = rounds_kept
        self._background = Background(before_each=run.lock.confirm)
        with hosts.together():
            self._checkpoints = Checkpoints(run.checkpoints)
            self._rounds = Rounds(run.replay, self._background)
        self.saved: Counters | None = None  # of the latest checkpoint
        self._written_model: int | None = None
        self._interim_model: int | None = None  # which is kept only until a newer one is saved

    def restore(self, like: State, warn: Callable[[str], None]) -> tuple[State, Counters] | None:
        """The newest checkpoint that the leader can read, or None if there has yet to be one."""
        with hosts.together():
            found = self._newest_readable(like, warn) if hosts.is_leader() else None
        chosen = hosts.exchange(found and found[1].iteration)[0]
        if chosen is None:
            return None
        with hosts.together():
            found = found or self._read(chosen, like)
        self.saved = found[1]
        return found

    def _read(self, iteration: int, like: State) -> tuple[State, Counters]:
        stored = self._checkpoints.restore(iteration, like | {"counters": ...})
        return stored, Counters(**migrations.counters(stored.pop("counters"), self._run))

    def _newest_readable(
        self, like: State, warn: Callable[[str], None]
    ) -> tuple[State, Counters] | None:
        unreadable: dict[int, ZeroError] = {}
        for iteration in reversed(self._checkpoints.iterations()):
            try:
                found = self._read(iteration, like)
            except ZeroError as error:
                unreadable[iteration] = error
                continue
            for newer, cause in unreadable.items():
                self._run.lock.confirm()
                warn(f"{cause}; going back to checkpoint {iteration}")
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
            self._rounds.remove_after(counters.rounds)
        self.write_model(model)
        with hosts.together():
            self._background.finish()
            if hosts.is_leader():
                self._run.lock.confirm()
                self._run.models.remove_after(counters.iteration)
                self._run.games.remove_after(counters.iteration)

    def kept_rounds(self, rounds: int, games: int, like: Any) -> Iterator[tuple[int, Any]]:
        """The number and this host's share of each kept round up to `rounds`, oldest first."""
        for number in range(self._first_round_kept(rounds), rounds + 1):
            with hosts.together():
                columns = migrations.round_columns(self._rounds.read(number, games))
            yield number, trees.from_dicts(like, columns)

    def kept_weights(self, iteration: int) -> Variables:
        self.finish_writing()
        return read_stored(self._run.models.path(iteration))[1]

    def write_round(self, number: int, moves: Any) -> None:
        self._rounds.write(number, moves)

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

    def save(self, state: State, counters: Counters, model: Model) -> None:
        """Checkpoints, then removes what neither this checkpoint nor the one before it needs."""
        self.write_model(model)
        self.finish_writing()  # On every host, so the checkpoint refers to no unwritten shard.
        with hosts.together():
            if hosts.is_leader():
                self._run.lock.confirm()
                whole = state | {"counters": dataclasses.asdict(counters)}
                self._checkpoints.save(counters.iteration, whole)
        before, self.saved = self.saved, counters
        if before is not None:
            self._rounds.remove_before(self._first_round_kept(before.rounds))
        if self._interim_model is not None and hosts.is_leader():
            interim = self._run.models.path(self._interim_model)
            self._background.start(lambda: files.remove(interim))
        self._interim_model = model.iteration if model.iteration % self._model_interval else None

    def _first_round_kept(self, rounds: int) -> int:
        return max(1, rounds - self._rounds_kept + 1)

    def close(self) -> None:
        self._background.close()
        self._checkpoints.close()
