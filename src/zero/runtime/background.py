"""Runs file writes in background threads while the devices compute."""

import concurrent.futures
from collections.abc import Callable

_THREADS = 8  # A bucket has high latency, so uploads in parallel finish sooner.


class Background:
    """Jobs run in any order. If one fails, the next `check` or `finish` raises its error."""

    def __init__(self, before_each: Callable[[], None]) -> None:
        self._before_each = before_each
        self._pool = concurrent.futures.ThreadPoolExecutor(_THREADS)
        self._jobs: list[concurrent.futures.Future[None]] = []

    def start(self, job: Callable[[], None]) -> None:
        """Starts a job once a thread is free, so that jobs can't pile up behind slow storage."""
        running = [each for each in self._jobs if not each.done()]
        if len(running) >= _THREADS:
            concurrent.futures.wait(running, return_when=concurrent.futures.FIRST_COMPLETED)
        self._jobs.append(self._pool.submit(self._run, job))

    def _run(self, job: Callable[[], None]) -> None:
        self._before_each()
        job()

    def check(self) -> None:
        for job in [each for each in self._jobs if each.done()]:
            job.result()
            self._jobs.remove(job)

    def finish(self) -> None:
        concurrent.futures.wait(self._jobs)
        self.check()

    def close(self) -> None:
        self._pool.shutdown()
