"""Tells the user which optional dependencies a command is missing."""

import contextlib
from collections.abc import Iterator

from zero.errors import ZeroError


@contextlib.contextmanager
def needing_web() -> Iterator[None]:
    """Turns a failed import inside the block into advice to install the `web` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ZeroError(
            f"this needs {error.name}, from the extra `web`: in a checkout, pip install -e '.[web]'"
        ) from None
