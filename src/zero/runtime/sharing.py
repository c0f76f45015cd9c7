"""Keeps other commands off an accelerator that a trainer is using.

A TPU serves one process at a time, and JAX gives each process three quarters of a GPU's memory.
"""

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator

import jax

# A trainer that the launcher started is root's, so the file is in a place that all users share.
LOCK = "/tmp/zero-go-accelerator.lock"


@contextlib.contextmanager
def _opened() -> Iterator[int]:
    flags = (
        os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | (0 if os.path.lexists(LOCK) else os.O_CREAT)
    )
    descriptor = os.open(LOCK, flags, 0o644)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def claimed() -> Iterator[None]:
    """For a trainer, once its devices have started. The OS ends the claim if it dies."""
    with contextlib.ExitStack() as stack:
        if jax.default_backend() != "cpu":
            with contextlib.suppress(OSError):  # Training matters more than the courtesy.
                fcntl.flock(stack.enter_context(_opened()), fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


def give_way(say: Callable[[str], None]) -> None:
    """For any other command, before its devices start. A user's JAX_PLATFORMS takes precedence."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if os.environ.get("JAX_PLATFORMS") or not os.path.exists(LOCK):
        return
    with contextlib.suppress(PermissionError), _opened() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            jax.config.update("jax_platforms", "cpu")
            say("a trainer has the accelerator, so this runs on the CPU")
