"""Compiling several programs at once, and a clock that leaves compiling out."""

import concurrent.futures
import contextlib
import time
from collections.abc import Callable, Iterable, Iterator

import jax

from zero.runtime.devices import Call

_EVENTS = "/jax/core/compile/"  # JAX reports tracing, lowering and compiling under this name.


def compile_together(calls: Iterable[Call]) -> None:
    """Each program compiles in a thread while the next is traced. The slowest should come first."""
    if jax.process_count() > 1:
        return  # There `pmap` can't lower from shapes, so each program compiles at its first call.
    with concurrent.futures.ThreadPoolExecutor() as threads:
        for job in [threads.submit(call.lower().compile) for call in calls]:
            job.result()


@contextlib.contextmanager
def working_clock() -> Iterator[Callable[[], float]]:
    """Yields a function that gives the seconds so far, less those that JAX spent compiling."""
    began, spans = time.monotonic(), []

    def note(event: str, start_time: float, end_time: float, **_: object) -> None:
        if event.startswith(_EVENTS):
            spans.append((start_time, end_time))

    jax.monitoring.register_event_time_span_listener(note)
    try:
        yield lambda: time.monotonic() - began - _covered(spans)
    finally:
        jax.monitoring.unregister_event_time_span_listener(note)


def _covered(spans: list[tuple[float, float]]) -> float:
    """Spans nest and overlap, and each moment counts once."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
