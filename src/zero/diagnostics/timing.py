"""Measures the throughput of several workloads in alternation, so that they can be compared."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import jax

Name = TypeVar("Name")


class Work(NamedTuple):
    """A workload to time."""

    run: Callable[[], Any]
    units: float  # the work that one call does, such as its moves or simulations

    def rate(self, seconds: float) -> float:
        """Returns the units done a second, over at least `seconds` and at least one call."""
        calls, started = 0, time.perf_counter()
        while not calls or time.perf_counter() - started < seconds:
            jax.block_until_ready(self.run())
            calls += 1
        return calls * self.units / (time.perf_counter() - started)


def rates(works: Mapping[Name, Work], repeats: int, seconds: float = 0.5) -> dict[Name, float]:
    """Returns each workload's median rate. They alternate, so a change of load affects them all."""
    for work in works.values():
        work.rate(0)  # The first call compiles.
    rounds = [[work.rate(seconds) for work in works.values()] for _ in range(repeats)]
    return dict(zip(works, map(statistics.median, zip(*rounds, strict=True)), strict=True))
