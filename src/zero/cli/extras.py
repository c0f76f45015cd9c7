"""Tells the user which optional dependencies a command is missing."""

import contextlib
from collections.abc import Iterator

from zero.errors import ZeroError


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turns a failed import inside the block into advice to install an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ZeroError(
            f"this needs {error.name}, from the extra `{extra}`: in a checkout, "
            f"pip install -e '.[{extra}]'"
        ) from None
