"""Files that are whole or absent, whenever the process dies, and that state their version."""

import contextlib
import errno
import fcntl
import io
import itertools
import json
import os
import pathlib
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from flax import traverse_util

from zero.errors import ZeroError
from zero.runtime import trees
from zero.runtime.paths import Path, accessing, in_bucket

LOCK = "lock"
_PARTIAL_SUFFIX = ".partial"


class UnusableError(ZeroError):
    """A file is missing or damaged, so that trying again wouldn't help."""


def exists(path: Path) -> bool:
    with accessing("read", path):
        return path.exists()


def listing(folder: Path) -> list[Path]:
    """Empty if there is no such folder."""
    with accessing("read", folder), contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return list(folder.iterdir())
    return []


def stamp(path: Path) -> object:
    """Something that changes whenever the file is replaced."""
    with accessing("read", path):
        found = path.stat()
    return (found.st_ino, found.st_mtime_ns) if isinstance(found, os.stat_result) else repr(found)


def read_bytes(path: Path) -> bytes:
    with accessing("read", path):
        return path.read_bytes()


@contextlib.contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """For reading a part of it. A bucket's file is fetched whole, in one request."""
    if not exists(path):
        raise UnusableError(f"can't read {path}: No such file or directory")
    with accessing("read", path):
        file = io.BytesIO(path.read_bytes()) if in_bucket(path) else path.open("rb")
    with file:
        yield file


def remove(path: Path) -> None:
    with accessing("remove", path):
        path.unlink(missing_ok=True)


def remove_partial(folder: Path, suffix: str) -> None:
    """Removes what was being written when a process died."""
    for path in listing(folder):
        if path.name.endswith(suffix + _PARTIAL_SUFFIX):
            remove(path)


def make_folder(path: Path) -> None:
    with accessing("write", path):
        path.mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def locked(folder: Path, worker: str) -> Iterator[None]:
    """Makes this process the folder's only `worker`. The OS frees the lock if it dies."""
    make_folder(folder)
    with accessing("write", folder):
        lock = (folder / LOCK).open("a")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ZeroError(f"another {worker} is already running in {folder}") from None
        yield


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Opens a file that takes the place of `path` once all of it is stored."""
    if in_bucket(path):
        contents = io.BytesIO()  # Closing an upload publishes it, even after an error.
        yield contents
        with accessing("write", path):
            path.write_bytes(contents.getvalue())
        return
    partial = pathlib.Path(f"{path}{_PARTIAL_SUFFIX}")
    with accessing("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_bytes(path: Path, contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def copy(source: Path, to: Path) -> None:
    """Of a file or a whole folder, on a disk or in a bucket."""
    if source.is_dir():
        for path in listing(source):
            copy(path, to / path.name)
    else:
        write_bytes(to, read_bytes(source))


def append(path: Path, contents: bytes) -> None:
    """On a disk only. The machine's death may undo it, until `sync`."""
    with accessing("write", path), open(path, "ab") as file:
        file.write(contents)


def sync(path: Path) -> None:
    with accessing("write", path), open(path, "ab") as file:
        os.fsync(file.fileno())


def write_new_text(path: Path, text: str) -> None:
    """Never overwrites: where `a.sgf` is taken it writes `a-2.sgf`, and so on."""
    copies = (path.with_stem(f"{path.stem}-{copy}") for copy in itertools.count(2))
    for free in itertools.chain([path], copies):
        with accessing("write", free), contextlib.suppress(FileExistsError):
            free.touch(exist_ok=False)
            break
    write_text(free, text)


def write_json(path: Path, version: int, contents: dict[str, Any], sealed: bool = True) -> None:
    """A file that is `sealed` has a checksum, and so is not for a user to edit."""
    contents = json.loads(json.dumps({"format_version": version, **contents}))
    seal = {"checksum": _checksum(contents)} if sealed else {}
    write_text(path, json.dumps(contents | seal, indent=2) + "\n")


def _checksum(contents: dict[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(contents, sort_keys=True).encode()):08x}"


@contextlib.contextmanager
def reading_json(path: Path, newest: int) -> Iterator[dict[str, Any]]:
    """Yields what `write_json` wrote. A block that finds a part missing has found damage."""
    try:
        contents = json.loads(read_bytes(path))
        check_version(path, int(contents["format_version"]), newest)
        if (seal := contents.pop("checksum", None)) not in (None, _checksum(contents)):
            raise ValueError(f"the checksum is not {seal}")
        del contents["format_version"]
        yield contents
    except ZeroError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise UnusableError(f"{path} is damaged, or is not a file that Zero wrote") from error


def write_arrays(path: Path, tree: Any) -> None:
    """Writes a pytree as an `.npz` file, each array under its path in the tree."""
    with replacing(path) as file:
        np.savez(file, **traverse_util.flatten_dict(trees.to_dicts(tree), sep="/"))


def read_arrays(path: Path, holding: str | None = None) -> dict[str, Any]:
    """Reads what `write_arrays` wrote, as nested dicts. It must have the array `holding`."""
    with opened(path) as file:
        try:
            return traverse_util.unflatten_dict(dict(arrays_in(file, holding)), sep="/")
        except MemoryError:
            raise
        except Exception as error:  # Damage raises a dozen kinds, from zipfile, zlib and NumPy.
            if (failure := _disk_failure(error)) is not None:
                raise ZeroError(f"can't read {path}: {failure.strerror}") from error
            raise UnusableError(f"{path} is damaged, or is not a file that Zero wrote") from error


def _disk_failure(error: BaseException | None) -> OSError | None:
    """A read that may work another time. `zipfile` hides some inside an error of its own."""
    while error is not None:
        # Damage can ask for a seek to before the file's start, which is EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            return error
        error = error.__context__
    return None


def arrays_in(file: IO[bytes], holding: str | None = None) -> Iterator[tuple[str, np.ndarray]]:
    """Each member is read to its end, since only then is its checksum compared."""
    with zipfile.ZipFile(file) as archive:
        if holding is not None:
            archive.getinfo(f"{holding}.npy")
        for name in archive.namelist():
            yield (
                name.removesuffix(".npy"),
                np.lib.format.read_array(io.BytesIO(archive.read(name))),
            )


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise ZeroError(
            f"{path} has format version {found}, newer than the {newest} that this Zero reads; "
            "upgrade Zero"
        )
