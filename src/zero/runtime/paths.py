"""Paths on a local disk or in a Cloud Storage bucket, and their errors in one line."""

import contextlib
import logging
import os
import pathlib
import re
from collections.abc import Iterator
from typing import TypeAlias

from etils import epath

from zero.errors import ZeroError

Path: TypeAlias = pathlib.Path | epath.Path  # The second only ever for gs://.


def in_bucket(path: Path) -> bool:
    """A bucket can't rename, append or lock, but a file there appears whole or not at all."""
    return isinstance(path, epath.Path)


def locate(path: str | os.PathLike[str]) -> Path:
    """Checks that a bucket can be reached, so that the first complaint is a clear one."""
    text = os.fspath(path)
    if not text.startswith("gs:/") and "://" not in text:
        return local(text)
    # The storage library would take these characters for patterns and versions.
    url = re.fullmatch(r"(gs://[\w.-]+)(/[^*?#\[\]]*)?", text)
    if not url:
        raise ZeroError(f"{text} is neither a local path nor gs://BUCKET/NAME with none of *?#[]")
    _configure_buckets()
    found = epath.Path(text)
    try:
        if not found.exists():
            next(epath.Path(url[1]).iterdir(), None)
    except FileNotFoundError:
        raise ZeroError(f"there is no bucket {url[1]}") from None
    except Exception as error:
        raise ZeroError(
            f"can't reach {url[1]}: {_cause(error)}. If credentials are missing, "
            "run `gcloud auth application-default login`"
        ) from error
    return found


def local(path: str | os.PathLike[str]) -> pathlib.Path:
    """Refuses a URL, which `pathlib` would quietly turn into a folder named `gs:`."""
    if "://" in os.fspath(path):
        raise ZeroError(f"{path} must be on a local disk")
    return pathlib.Path(os.path.expanduser(path))


def _configure_buckets() -> None:
    import fsspec.config

    # A remembered listing would hide what other hosts, other trainers and Orbax have written.
    fsspec.config.conf.setdefault("gcs", {})["use_listings_cache"] = False
    for library in ("gcsfs", "google.auth"):  # They log each error that they also raise.
        logging.getLogger(library).setLevel(logging.CRITICAL)


@contextlib.contextmanager
def accessing(verb: str, path: Path) -> Iterator[None]:
    """Turns a failure into an error that names `path`."""
    # The libraries behind a bucket have no base class in common for their errors.
    failure = Exception if in_bucket(path) else OSError
    try:
        yield
    except ZeroError:
        raise
    except failure as error:
        raise ZeroError(f"can't {verb} {path}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "No such file or directory"
    return getattr(error, "strerror", None) or " ".join(str(error).split()) or repr(error)
