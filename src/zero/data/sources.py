"""The records in files, folders and archives. Nothing is unpacked to the disk."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from zero.data.game import Skipped
from zero.errors import ZeroError
from zero.go.sgf import MAX_BYTES

_RECORDS = (".sgf", ".sgfs")
_TARS = (".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_ARCHIVES = (".zip", *_TARS)
# RuntimeError is zipfile's, for a password or an unknown compression.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError)


class File(NamedTuple):
    name: str
    contents: bytes  # cut off just past the limit


def records_in(path: Path) -> Iterator[File | Skipped]:
    """A file that is named here is read whatever it is called. Others, by their suffixes."""
    if not path.is_dir():
        yield from _in_file(path)
        return
    for folder, folders, names in os.walk(path, onerror=_refuse):
        folders.sort()
        for name in sorted(names):
            if _is_wanted(name) and Path(folder, name).is_file():
                yield from _in_file(Path(folder, name))


def _refuse(error: OSError) -> None:
    raise ZeroError(f"can't read {error.filename}: {error.strerror}") from error


def _is_wanted(name: str) -> bool:
    """macOS keeps a file's attributes beside it, in one whose name begins with `._`."""
    return name.lower().endswith(_RECORDS + _ARCHIVES) and PurePosixPath(name).name[:2] != "._"


def _in_file(path: Path) -> Iterator[File | Skipped]:
    try:
        if not path.name.lower().endswith(_ARCHIVES):
            with path.open("rb") as file:
                yield File(str(path), file.read(MAX_BYTES + 1))
            return
        for name, contents in _in_tar(path) if path.name.lower().endswith(_TARS) else _in_zip(path):
            if name.lower().endswith(_ARCHIVES):
                yield Skipped(f"{path}/{name}", "an archive inside an archive")
            else:
                yield File(f"{path}/{name}", contents)
    except (OSError, *_DAMAGE) as error:
        raise ZeroError(f"can't read {path}: {getattr(error, 'strerror', '') or error}") from error


def _in_tar(path: Path) -> Iterator[File]:
    with tarfile.open(path) as archive:
        for member in archive:
            if (
                member.isfile()
                and _is_wanted(member.name)
                and (file := archive.extractfile(member))
            ):
                yield File(member.name, file.read(MAX_BYTES + 1))


def _in_zip(path: Path) -> Iterator[File]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if _is_wanted(member.filename):
                with archive.open(member) as file:
                    yield File(member.filename, file.read(MAX_BYTES + 1))
