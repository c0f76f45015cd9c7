"""A run's metrics and Elo curve. Every host makes each call, and the leader does the work."""

from collections.abc import Callable

from zero.runtime import hosts
from zero.runtime.metrics import Metrics, MetricsLog
from zero.runtime.run_directory import RunDirectory
from zero.train.learning import Learning
from zero.train.programs import Programs
from zero.train.rater import Rater
from zero.train.storage import Counters


class Journal:
    def __init__(self, run: RunDirectory, programs: Learning, iteration: int) -> None:
        """Continues after `iteration`."""
        self.elo: float | None = None  # of the latest rated model, once `rate` has been called
        self._rater: Rater | None = None
        with hosts.together():
            if hosts.is_leader():
                self._log = MetricsLog(run, iteration)
            if hosts.is_leader() and isinstance(programs, Programs):
                self._rater = Rater(run, programs, iteration)
                if programs.config.rating_share and not iteration:
                    self._log.plot(0, {"elo": 0.0})

    def write(self, metrics: Metrics) -> None:
        with hosts.together():
            if hosts.is_leader():
                self._log.write(metrics)

    def rate(self, counters: Counters, should_stop: Callable[[], bool]) -> None:
        """The games are played on one of the leader's devices, while the other hosts wait."""
        elo = None
        with hosts.together():
            if self._rater is not None:
                if point := self._rater.rate(counters, should_stop):
                    self._log.plot(point.iteration, {"elo": point.elo})
                latest = self._rater.curve[-1]
                elo = latest.elo if latest.iteration else None
        self.elo = hosts.exchange(elo)[0]

    def commit(self, is_last: bool) -> None:
        with hosts.together():
            if hosts.is_leader():
                self._log.commit(is_last)
