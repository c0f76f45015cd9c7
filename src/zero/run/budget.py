"""A run's limits. They count the whole run, over all its resumes."""

import collections
import statistics

from zero.run.config import RunConfig
from zero.run.storage import Counters


class Budget:
    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._durations: collections.deque[float] = collections.deque(maxlen=9)

    def is_used_up(self, counters: Counters) -> bool:
        limits = self._config.iterations, self._config.minutes, self._config.teraflops
        spent = counters.iteration, counters.seconds / 60, counters.teraflops
        return any(
            most is not None and so_far >= most for most, so_far in zip(limits, spent, strict=True)
        )

    def step_scale(self, counters: Counters, annealed_share: float) -> float:
        """What the step size is multiplied by. It falls in a line over the budget's last share.

        A limit on iterations is only a place to stop, so a run that goes on from it is unaltered.
        """
        minutes, teraflops = self._config.minutes, self._config.teraflops
        pairs = (counters.seconds / 60, minutes), (counters.teraflops, teraflops)
        left = min((1 - spent / most for spent, most in pairs if most), default=1.0)
        return min(1.0, left / annealed_share) if annealed_share else 1.0

    def seconds_left(self, counters: Counters, duration: float) -> float | None:
        """An estimate for the nearest limit, or None. The latest iteration took `duration`."""
        config, estimates = self._config, []
        self._durations.append(duration)
        if config.iterations is not None:
            typical = statistics.median_low(self._durations)
            estimates.append((config.iterations - counters.iteration) * typical)
        if config.teraflops is not None and counters.teraflops:
            estimates.append(counters.seconds * (config.teraflops / counters.teraflops - 1))
        if config.minutes is not None:
            estimates.append(config.minutes * 60 - counters.seconds)
        return max(0.0, min(estimates)) if estimates else None
