"""A run's metrics and Elo curve. Every host makes each call, and the leader does the work."""

from collections.abc import Callable

from zero.nets.model import Model
from zero.run import provenance
from zero.run.opponents import OpponentMatches, stored_results
from zero.run.rater import Rater, stored_curve
from zero.run.storage import Counters
from zero.run.task import Task
from zero.runtime import files, hosts
from zero.runtime.metrics import Metrics, MetricsLog
from zero.runtime.run_directory import RunDirectory


def set_aside_damaged(run: RunDirectory, say: Callable[[str], None]) -> None:
    """Training needs none of these files, so it goes on without one that can't be read."""
    readers = {
        run.ratings: stored_curve,
        run.opponents: stored_results,
        run.provenance: provenance.read,
    }
    for path, read in readers.items():
        try:
            read(run)
        except files.UnusableError as error:
            run.lock.confirm()
            files.copy(path, aside := path.with_name(f"unreadable-{path.name}"))
            files.remove(path)
            say(f"{error}; going on without it, and keeping it as {aside.name}")


class Journal:
    def __init__(self, run: RunDirectory, iteration: int, seed: int, task: Task) -> None:
        """Continues after `iteration`."""
        self.elo: float | None = None  # of the latest rated model
        with hosts.together():
            if hosts.is_leader():
                self._log = MetricsLog(run, iteration)
                self._rater = Rater(run, iteration, seed, task.rating_share)
                self._matches = OpponentMatches(run, iteration, task.fixed_opponents)
                if task.rating_share and not iteration:
                    self._log.plot(0, {"elo": 0.0})
        self._share_elo()

    def write(self, metrics: Metrics) -> None:
        with hosts.together():
            if hosts.is_leader():
                self._log.write(metrics)

    def rate(
        self,
        model: Model,
        counters: Counters,
        should_stop: Callable[[], bool],
        say: Callable[[str], None],
    ) -> None:
        """The games are played on one of the leader's devices, while the other hosts wait."""
        with hosts.together():
            if hosts.is_leader() and (point := self._rater.rate(model, counters, should_stop, say)):
                self._log.plot(point.iteration, {"elo": point.elo})
        self._share_elo()

    def play_opponents(
        self, model: Model, should_stop: Callable[[], bool], say: Callable[[str], None]
    ) -> None:
        with hosts.together():
            if hosts.is_leader():
                for result in self._matches.play(model, should_stop, say):
                    self._log.plot(result.iteration, result.figures())

    def _share_elo(self) -> None:
        is_rated = hosts.is_leader() and len(self._rater.curve) > 1
        self.elo = hosts.exchange(self._rater.curve[-1].elo if is_rated else None)[0]

    def commit(self, is_last: bool) -> None:
        with hosts.together():
            if hosts.is_leader():
                self._log.commit(is_last)
