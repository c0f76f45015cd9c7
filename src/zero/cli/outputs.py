"""The one rule for a file that a command writes: it replaces only that command's own output."""

import argparse
from collections.abc import Callable
from typing import IO

from zero.errors import ZeroError
from zero.runtime import files, paths


def add_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the output file even if this command didn't write it",
    )


def destination(
    out: str, arguments: argparse.Namespace, is_own: Callable[[IO[bytes]], bool]
) -> paths.Path:
    """Call this before the work. `is_own` is given whatever file is there already."""
    path = paths.locate(out)
    if not files.exists(path):
        return path
    if path.is_dir() or not (paths.in_bucket(path) or path.is_file()):
        raise ZeroError(f"can't write {out}: the output needs the name of a file")
    with files.opened(path) as file:
        is_empty = not file.read(1)  # as `mktemp` leaves it
        file.seek(0)
        if not (arguments.overwrite or is_empty or is_own(file)):
            raise ZeroError(
                f"{out} exists, and is not as this command wrote it; name another file, "
                "or add --overwrite"
            )
    return path if paths.in_bucket(path) else path.resolve()  # A link stays a link.
