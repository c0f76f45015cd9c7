"""Rates that can be compared, because they are taken in turn."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import jax

Name = TypeVar("Name")


class Work(NamedTuple):
    run: Callable[[], Any]
    units: float  # done by one call

    def rate(self, seconds: float) -> float:
        """Over as many calls as take that long, and at least one."""
        calls, started = 0, time.perf_counter()
        while not calls or time.perf_counter() - started < seconds:
            jax.block_until_ready(self.run())
            calls += 1
        return calls * self.units / (time.perf_counter() - started)


def rates(works: Mapping[Name, Work], repeats: int, seconds: float = 0.5) -> dict[Name, float]:
    """Median units a second. They take turns, so a change in the machine's load reaches all."""
    for work in works.values():
        work.rate(0)  # Compiles.
    rounds = [[work.rate(seconds) for work in works.values()] for _ in range(repeats)]
    return dict(zip(works, map(statistics.median, zip(*rounds, strict=True)), strict=True))
