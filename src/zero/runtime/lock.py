"""Lets only one trainer write to a run.

On a disk, a file lock refuses a second trainer. A bucket can't tell whether a trainer is alive, so
there the newest trainer takes over: it writes its name in `lock`, which every trainer reads before
each write. An older trainer may be in the middle of a write, so each host also keeps a marker file
in `trainers/`, and the newest trainer waits until the older markers have been removed.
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
    """The right to write to one run directory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / files.LOCK
        self._trainers = folder / "trainers"
        self._name = ""

    @contextlib.contextmanager
    def held(self, say: Callable[[str], None] = print) -> Iterator[None]:
        """Holds the lock during the block. All hosts of a pod must enter it, as one trainer."""
        self._name = hosts.exchange(secrets.token_hex(8))[0]
        with contextlib.ExitStack() as stack:
            with hosts.together():
                if paths.in_bucket(self._folder):
                    stack.enter_context(self._marked_as_running())
                    if hosts.is_leader():
                        self._take_over(say)
                elif hosts.is_leader():
                    stack.enter_context(files.locked(self._folder, "trainer"))
                    if hosts.count() > 1:
                        # Replacing the file, as an atomic write does, would lose the OS's lock.
                        self._file.write_text(self._name)
            with hosts.together():
                if not hosts.is_leader() and not (self._file.exists() and self._is_ours()):
                    raise ZeroError(
                        f"the hosts don't share {self._folder}; a pod needs a run directory "
                        "on gs:// or on a disk that all of them mount"
                    )
            yield

    def confirm(self) -> None:
        """Raises an error if a newer trainer has taken over. Call it before each write."""
        if paths.in_bucket(self._folder) and not self._is_ours():
            raise ZeroError(f"a newer trainer has taken over {self._folder}, so this one stops")

    def _is_ours(self) -> bool:
        return files.read_bytes(self._file) == self._name.encode()

    @contextlib.contextmanager
    def _marked_as_running(self) -> Iterator[None]:
        marker = self._trainers / f"{self._name}-{hosts.index()}"
        files.write_text(marker, "")
        try:
            yield
        finally:
            with contextlib.suppress(ZeroError):  # A stale marker only delays the next trainer.
                files.remove(marker)

    def _take_over(self, say: Callable[[str], None]) -> None:
        files.write_text(self._file, self._name)
        older = {
            marker for marker in files.listing(self._trainers) if self._name not in marker.name
        }
        if older:
            say(f"Taking over {self._folder}: its last trainer has {PATIENCE_SECONDS:g} s to stop.")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while older and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            self.confirm()
            older &= set(files.listing(self._trainers))
        for marker in older:
            files.remove(marker)
