"""Folders of numbered files. A file that a user put there under another name isn't one of ours."""

import re
from typing import NamedTuple

from zero.runtime import files
from zero.runtime.paths import Path


class Series:
    """Such as `models/000040.npz`."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder = folder
        self._suffix = suffix

    def path(self, number: int) -> Path:
        return self.folder / f"{number:06}{self._suffix}"

    def numbers(self) -> list[int]:
        """In rising order."""
        paths = [path for path in files.listing(self.folder) if path.stem.isdecimal()]
        return sorted(int(path.stem) for path in paths if path == self.path(int(path.stem)))

    def remove_after(self, number: int) -> None:
        """Also removes whatever was being written when a trainer died."""
        for newer in self.numbers():
            if newer > number:
                files.remove(self.path(newer))
        files.remove_partial(self.folder, self._suffix)


class Shard(NamedTuple):
    """What one host of `hosts` wrote of the item `number`."""

    number: int
    host: int
    hosts: int


class ShardedSeries:
    """Such as `replay/000040-1-of-4.npz`, from host 1. A lone host writes `replay/000040.npz`."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder = folder
        self.suffix = suffix

    def path(self, shard: Shard) -> Path:
        part = "" if shard.hosts == 1 else f"-{shard.host}-of-{shard.hosts}"
        return self.folder / f"{shard.number:06}{part}{self.suffix}"

    def shards(self) -> list[Shard]:
        """In rising order."""
        found = []
        for path in files.listing(self.folder):
            if name := re.fullmatch(r"([0-9]+)(?:-([0-9]+)-of-([0-9]+))?", path.stem):
                shard = Shard(int(name[1]), int(name[2] or 0), int(name[3] or 1))
                if path == self.path(shard):
                    found.append(shard)
        return sorted(found)

    def numbers(self) -> list[int]:
        return sorted({shard.number for shard in self.shards()})
