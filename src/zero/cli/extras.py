import contextlib
from collections.abc import Iterator

from zero.errors import ZeroError


@contextlib.contextmanager
def needing_web() -> Iterator[None]:
    """Around imports of what only the extra `web` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ZeroError(
            f"this needs {error.name}, from the extra `web`: in a checkout, pip install -e '.[web]'"
        ) from None
