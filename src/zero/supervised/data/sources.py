"""Finds game records in files, folders and archives, without unpacking anything to the disk."""

import functools
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from zero.errors import ZeroError
from zero.records.sgf import MAX_BYTES
from zero.supervised.data.game import Skipped

_RECORDS = (".sgf", ".sgfs", ".gib", ".ngf")
_TARS = (".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_ARCHIVES = (".zip", *_TARS)
_PACKED = (*_ARCHIVES, ".7z", ".rar", ".gz", ".bz2", ".xz", ".zst")
# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError)


class File(NamedTuple):
    name: str
    contents: bytes


def records_in(path: Path) -> Iterator[File | Skipped]:
    """Yields the records at `path`. Inside a folder or an archive, files are chosen by suffix."""
    if not path.is_dir():
        yield from _in_file(path)
        return
    seen: set[Path] = set()  # Symbolic links may form a cycle.
    for folder, folders, names in os.walk(path, onerror=_refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        for name in sorted(names):
            if _is_wanted(name) and Path(folder, name).is_file():
                yield from _in_file(Path(folder, name))


def _refuse(error: OSError) -> None:
    raise ZeroError(f"can't read {error.filename}: {error.strerror}") from error


def _is_wanted(name: str) -> bool:
    """Leaves out `._NAME`, the file in which macOS keeps the attributes of `NAME`."""
    return name.lower().endswith(_RECORDS + _PACKED) and PurePosixPath(name).name[:2] != "._"


def _in_file(path: Path) -> Iterator[File | Skipped]:
    try:
        if path.name.lower().endswith(_ARCHIVES):
            for name, file in _in_tar(path) if path.name.lower().endswith(_TARS) else _in_zip(path):
                yield _record(f"{path}/{name}", file)
        else:
            with path.open("rb") as file:
                yield _record(str(path), file)
    except (OSError, *_DAMAGE) as error:
        raise ZeroError(f"can't read {path}: {getattr(error, 'strerror', '') or error}") from error


def _record(name: str, file: IO[bytes]) -> File | Skipped:
    if name.lower().endswith(_PACKED):
        return Skipped(name, "an archive to unpack first")
    contents = file.read(MAX_BYTES + 1)
    if len(contents) > MAX_BYTES:
        return Skipped(name, f"a file over {MAX_BYTES // 10**6} MB")
    return File(name, contents)


def _in_tar(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(path) as archive:
        while member := archive.next():
            # Otherwise tarfile keeps every header in memory.
            archive.members.clear()  # type: ignore[attr-defined]
            if (
                member.isfile()
                and _is_wanted(member.name)
                and (file := archive.extractfile(member))
            ):
                yield member.name, file
        _require_end(archive)


def _require_end(archive: tarfile.TarFile) -> None:
    """Reads to the end, as tarfile stops silently at a damaged header and skips the checksum."""
    stream = cast(IO[bytes], archive.fileobj)
    stream.seek(archive.offset)
    blocks = iter(functools.partial(stream.read, tarfile.BLOCKSIZE), b"")
    if next(blocks, None) != bytes(tarfile.BLOCKSIZE) or any(map(any, blocks)):
        raise tarfile.ReadError(f"it is damaged or cut off after {archive.offset:,} unpacked bytes")


def _in_zip(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if _is_wanted(member.filename):
                with archive.open(member) as file:
                    yield member.filename, file
