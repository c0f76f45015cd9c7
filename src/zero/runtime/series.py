"""Folders of numbered files. Files with any other name, such as a user's, are ignored."""

import re
from typing import NamedTuple

from zero.runtime import files
from zero.runtime.paths import Path


class Series:
    """A folder with one file for each number, such as `models/000040.npz`."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder = folder
        self._suffix = suffix

    def path(self, number: int) -> Path:
        return self.folder / f"{number:06}{self._suffix}"

    def numbers(self) -> list[int]:
        """Returns the numbers that have a file, in ascending order."""
        paths = [path for path in files.listing(self.folder) if path.stem.isdecimal()]
        return sorted(int(path.stem) for path in paths if path == self.path(int(path.stem)))

    def remove_after(self, number: int) -> None:
        """Removes the files after `number`, and any partial file that a dead trainer left."""
        for newer in self.numbers():
            if newer > number:
                files.remove(self.path(newer))
        files.remove_partial(self.folder, self._suffix)


class Shard(NamedTuple):
    """The part of item `number` that was written by `host`, in a pod of `hosts` hosts."""

    number: int
    host: int
    hosts: int


class ShardedSeries:
    """A folder with one file for each number and host.

    Host 1 of 4 writes `replay/000040-1-of-4.npz`, and a single host writes `replay/000040.npz`.
    """

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder = folder
        self.suffix = suffix

    def path(self, shard: Shard) -> Path:
        part = "" if shard.hosts == 1 else f"-{shard.host}-of-{shard.hosts}"
        return self.folder / f"{shard.number:06}{part}{self.suffix}"

    def shards(self) -> list[Shard]:
        """Returns the shards that have a file, in ascending order."""
        found = []
        for path in files.listing(self.folder):
            if name := re.fullmatch(r"([0-9]+)(?:-([0-9]+)-of-([0-9]+))?", path.stem):
                shard = Shard(int(name[1]), int(name[2] or 0), int(name[3] or 1))
                if path == self.path(shard):
                    found.append(shard)
        return sorted(found)

    def numbers(self) -> list[int]:
        return sorted({shard.number for shard in self.shards()})
