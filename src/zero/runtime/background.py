"""Writes that go on while the devices work."""

import concurrent.futures
from collections.abc import Callable

_THREADS = 8  # A bucket is slow to answer, and takes several uploads faster than one.


class Background:
    """Jobs run in any order. A job's error waits for `check` or `finish`."""

    def __init__(self, before_each: Callable[[], None]) -> None:
        self._before_each = before_each
        self._pool = concurrent.futures.ThreadPoolExecutor(_THREADS)
        self._jobs: list[concurrent.futures.Future[None]] = []

    def start(self, job: Callable[[], None]) -> None:
        """Waits for a free thread, so that slow storage can't fill the memory with jobs."""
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
