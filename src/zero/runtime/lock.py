"""One trainer a run. On a disk a second is refused; in a bucket the newest takes over.

A bucket can't tell whether a trainer is alive. So the newest writes its name in `lock`, and a
trainer reads that before each write. A write may be under way at that moment, so each host also
keeps a file in `trainers/`, and the newest trainer waits for the others' to go.
"""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterator

from zero.errors import ZeroError
from zero.runtime import files, hosts, paths
from zero.runtime.paths import Path

PATIENCE_SECONDS = 60.0  # A trainer that hasn't left by then is dead, or has finished its write.
_POLL_SECONDS = 0.5


class Lock:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / files.LOCK
        self._trainers = folder / "trainers"
        self._name = ""

    @contextlib.contextmanager
    def held(self, say: Callable[[str], None] = print) -> Iterator[None]:
        """All hosts enter this, and are one trainer."""
        self._name = hosts.exchange(secrets.token_hex(8))[0]
        with contextlib.ExitStack() as stack:
            with hosts.together():
                if paths.in_bucket(self._folder):
                    stack.enter_context(self._present())
                    if hosts.is_leader():
                        self._take_over(say)
                elif hosts.is_leader():
                    stack.enter_context(files.locked(self._folder, "trainer"))
                    if hosts.count() > 1:
                        self._file.write_text(self._name)  # In place, to keep the OS's lock.
            with hosts.together():
                if not hosts.is_leader() and not (self._file.exists() and self._is_ours()):
                    raise ZeroError(
                        f"the hosts don't share {self._folder}; a pod needs a run directory "
                        "on gs:// or on a disk that all of them mount"
                    )
            yield

    def confirm(self) -> None:
        """Comes before each write to the run."""
        if paths.in_bucket(self._folder) and not self._is_ours():
            raise ZeroError(f"a newer trainer has taken over {self._folder}, so this one stops")

    def _is_ours(self) -> bool:
        return files.read_bytes(self._file) == self._name.encode()

    @contextlib.contextmanager
    def _present(self) -> Iterator[None]:
        mark = self._trainers / f"{self._name}-{hosts.index()}"
        files.write_text(mark, "")
        try:
            yield
        finally:
            with contextlib.suppress(ZeroError):  # A mark left behind only makes the next wait.
                files.remove(mark)

    def _take_over(self, say: Callable[[str], None]) -> None:
        files.write_text(self._file, self._name)
        older = {mark for mark in files.listing(self._trainers) if self._name not in mark.name}
        if older:
            say(f"Taking over {self._folder}: its last trainer has {PATIENCE_SECONDS:g} s to stop.")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while older and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            self.confirm()
            older &= set(files.listing(self._trainers))
        for mark in older:
            files.remove(mark)
