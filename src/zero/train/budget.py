"""A run's limits, which count all of the run and not only this process's part."""

import collections
import statistics
import time

from zero.train.config import RunConfig


class Budget:
    def __init__(
        self,
        config: RunConfig,
        iteration: int,
        seconds: float,
        started: float,
        teraflops: float = 0,
    ) -> None:
        """The run had done `iteration` in `seconds` at the `time.monotonic()` of `started`."""
        self._config = config
        self._iteration = iteration
        self._teraflops = teraflops
        self._origin = started - seconds
        self._durations: collections.deque[float] = collections.deque(maxlen=9)
        # Judged by the stored time, so that a run with any left does at least one iteration.
        self.is_used_up = self._has_reached_limit(seconds)

    def count_iteration(self, seconds: float, teraflops: float = 0) -> None:
        self._iteration += 1
        self._teraflops = teraflops
        self._durations.append(seconds)
        self.is_used_up = self._has_reached_limit(self.seconds_spent())

    def seconds_spent(self) -> float:
        return time.monotonic() - self._origin

    def seconds_left(self) -> float | None:
        """An estimate for the nearer limit, once an iteration is counted. None with no limit."""
        iterations, minutes = self._config.iterations, self._config.minutes
        estimates = []
        if iterations is not None:
            # The median forgets the first iteration's compiling.
            typical = statistics.median_low(self._durations)
            estimates.append((iterations - self._iteration) * typical)
        if self._config.teraflops is not None:
            estimates.append(self.seconds_spent() * (self._config.teraflops / self._teraflops - 1))
        if minutes is not None:
            estimates.append(minutes * 60 - self.seconds_spent())
        return max(0.0, min(estimates)) if estimates else None

    def _has_reached_limit(self, seconds: float) -> bool:
        limits = self._config.iterations, self._config.minutes, self._config.teraflops
        spent = self._iteration, seconds / 60, self._teraflops
        return any(
            most is not None and so_far >= most for most, so_far in zip(limits, spent, strict=True)
        )
