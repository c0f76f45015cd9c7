"""A data set's folder: `dataset.json`, `skipped.tsv`, and flat files for each board size.

The flat files are memory-mapped, so a data set may be larger than the machine's memory.
"""

import contextlib
import csv
import dataclasses
import functools
import os
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from zero.errors import ZeroError
from zero.nets.model import RECORDS, UNRECORDED
from zero.runtime import files, paths
from zero.supervised.data.game import Game, Skipped, label_type

FORMAT_VERSION = 2  # Version 1 has no search values, no labels and no sources.
SUMMARY, SKIPPED = "dataset.json", "skipped.tsv"
_ABSENT = -1


def _layouts(size: int) -> dict[str, np.dtype]:
    """Returns each flat file's row type. A game's rows are consecutive in each."""
    game = [
        ("first_move", "<i8"),
        ("first_policy", "<i8"),
        ("moves", "<i2"),
        ("chosen", "<i2"),
        ("to_play", "u1"),
        ("is_held_out", "?"),
        ("komi", "<f4"),
        ("result", "<f4"),
        ("setup", "u1", (-(-2 * size * size // 8),)),  # np.packbits
        ("has_area", "?"),
        ("area", "<u4", (2, size)),
    ]
    return {
        "games": np.dtype(game),
        "moves": np.dtype("<i2"),
        "policies": np.dtype(("<f2", (size * size + 1,))),
        "values": np.dtype("<f2"),  # one for each policy
        "labels": label_type(size),
        "label_counts": np.dtype("<i2"),  # one for each game
    }


def _flat_file(folder: Path, size: int, name: str) -> Path:
    return folder / f"{size}x{size}-{name}.bin"


@dataclasses.dataclass
class Counts:
    """What a data set holds for one board size."""

    games: int = 0
    moves: int = 0
    held_out: int = 0  # games held out from training
    handicap: int = 0  # games with setup stones
    no_result: int = 0  # games with policy targets but no value target
    policies: int = 0  # moves with a search's policy
    values: int = 0  # moves with a search's value
    labels: int = 0  # positions that a teacher has labelled

    @property
    def label_counts(self) -> int:
        return self.games if self.labels else 0


@dataclasses.dataclass
class Summary:
    """The contents of `dataset.json`."""

    sizes: dict[int, Counts] = dataclasses.field(default_factory=dict)
    skipped: dict[str, int] = dataclasses.field(default_factory=dict)  # the games skipped, by cause
    learned_from: list[str] = dataclasses.field(default_factory=list)  # as for a model of the games
    teacher: list[str] = dataclasses.field(default_factory=list)  # what the labels add to that
    teacher_digest: str = ""  # of its weights
    teacher_teraflops: float = 0.0
    checksums: dict[str, int] = dataclasses.field(default_factory=dict)  # of each file, by its path

    @property
    def commonest_size(self) -> int:
        return max(self.sizes, key=lambda size: self.sizes[size].games)


class Writer(contextlib.ExitStack):
    """Appends games to a new data set, which is complete once `finish` has been called."""

    def __init__(self, folder: Path, learned_from: Sequence[str]) -> None:
        super().__init__()
        self.summary = Summary(learned_from=list(learned_from))
        self._folder = folder
        self._files: dict[tuple[int, str], IO[bytes]] = {}
        log = (folder / SKIPPED).open("w", encoding="utf-8", errors="replace", newline="")
        self._skipped = csv.writer(self.enter_context(log), "excel-tab", lineterminator="\n")
        self._skipped.writerow(Skipped._fields)

    def skip(self, skipped: Skipped) -> None:
        self._skipped.writerow(skipped)
        self.summary.skipped[skipped.cause] = self.summary.skipped.get(skipped.cause, 0) + 1

    def add(self, game: Game, is_held_out: bool) -> None:
        counts = self.summary.sizes.setdefault(game.size, Counts())
        row = (
            counts.moves,
            _ABSENT if game.policies is None else counts.policies,
            len(game.actions),
            game.chosen,
            game.to_play,
            is_held_out,
            game.komi,
            game.result,
            np.packbits(game.setup),
            game.area is not None,
            0 if game.area is None else game.area,
        )
        self._append(game.size, "games", row)
        self._append(game.size, "moves", game.actions)
        if game.policies is not None:
            self._append(game.size, "policies", game.policies)
            unknown = np.full(len(game.policies), np.nan)
            self._append(game.size, "values", unknown if game.values is None else game.values)
            counts.policies += len(game.policies)
            counts.values = counts.policies
        counts.games += 1
        counts.moves += len(game.actions)
        counts.held_out += is_held_out
        counts.handicap += bool(game.setup.any())
        counts.no_result += bool(np.isnan(game.result))

    def _append(self, size: int, name: str, rows: Any) -> None:
        if (size, name) not in self._files:
            path = _flat_file(self._folder, size, name)
            self._files[size, name] = self.enter_context(path.open("wb"))
        self._files[size, name].write(np.array(rows, _layouts(size)[name].base).tobytes())

    def finish(self) -> None:
        self.close()
        write_summary(self._folder, self.summary)


def write_labels(folder: Path, size: int, each_game: Iterable[np.ndarray]) -> int:
    """Stores the labels of every game of one size, in order. Returns how many there were."""
    counts = []
    with _flat_file(folder, size, "labels").open("wb") as file:
        for labels in each_game:
            file.write(labels.tobytes())
            counts.append(len(labels))
    np.array(counts, _layouts(size)["label_counts"]).tofile(
        _flat_file(folder, size, "label_counts")
    )
    return sum(counts)


def write_summary(folder: Path, summary: Summary) -> None:
    flat = (_flat_file(folder, size, name) for size in summary.sizes for name in _layouts(size))
    summary.checksums = {
        str(path.relative_to(folder)): _checksum(path, files.stamp(path))
        for path in flat
        if path.exists()
    }
    files.write_json(folder / SUMMARY, FORMAT_VERSION, dataclasses.asdict(summary))


def is_dataset(folder: str | os.PathLike[str]) -> bool:
    return files.exists(paths.locate(folder) / SUMMARY)


def read_summary(folder: str | os.PathLike[str]) -> Summary:
    path = paths.local(folder) / SUMMARY
    if not files.exists(path):
        raise ZeroError(f"{folder} is not a data set: `zero dataset` makes one from game records")
    with files.reading_json(path, FORMAT_VERSION) as stored:
        sizes = {int(size): Counts(**counts) for size, counts in stored["sizes"].items()}
        has_self_play = any(counts.policies for counts in sizes.values())
        stored.setdefault("learned_from", [UNRECORDED if has_self_play else RECORDS])
        stored["sizes"] = sizes
        return Summary(**stored)


def counts_of(folder: str | os.PathLike[str], size: int) -> Counts:
    sizes = read_summary(folder).sizes
    if size not in sizes:
        others = ", ".join(f"{each}x{each}" for each in sorted(sizes))
        raise ZeroError(f"{folder} has no {size}x{size} games, only {others}")
    return sizes[size]


class Split:
    """A data set's games of one size: those to train on, those that are held out, or all."""

    def __init__(self, folder: str | os.PathLike[str], size: int, held_out: bool | None) -> None:
        self.size = size
        self._description = f"{'held-out' if held_out else 'training'} games of {folder}"
        counts, root = counts_of(folder, size), paths.local(folder)
        self._flat = {
            name: _mapped(root, _flat_file(root, size, name), layout, rows)
            for name, layout in _layouts(size).items()
            if (rows := getattr(counts, name))
        }
        self._rows = np.flatnonzero(
            (self._flat["games"]["is_held_out"] == held_out) | (held_out is None)
        )
        self.lengths = self._flat["games"]["moves"][self._rows].astype(np.int64)
        self.chosen = self._flat["games"]["chosen"][self._rows].astype(np.int32)
        self.has_labels = bool(counts.labels)
        self.usable = self.lengths  # each game's positions to learn from: those labelled, or all
        if self.has_labels:
            label_counts = self._flat["label_counts"].astype(np.int64)
            self.usable = label_counts[self._rows]
            self._first_labels = (np.cumsum(label_counts) - label_counts)[self._rows]

    def require_labels(self) -> None:
        if not self.usable.any():
            raise ZeroError(
                f"the teacher labelled none of the {self._description}; make the data set again "
                "with more --positions"
            )

    def usable_moves(self, games: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The move numbers of these `places`, int[G, K], among the usable positions of G games."""
        if not self.has_labels:
            return places.astype(np.int32)
        return self._flat["labels"]["move"][self._first_labels[games, None] + places].astype(
            np.int32
        )

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Game:
        row, size = self._flat["games"][self._rows[index]], self.size

        def rows_of(name: str, first: int) -> np.ndarray:
            return self._flat[name][first : first + row["moves"]]

        first_policy, labels = row["first_policy"], None
        has_values = first_policy != _ABSENT and "values" in self._flat
        if self.has_labels:
            labels = self._flat["labels"][self._first_labels[index] :][: self.usable[index]]
        return Game(
            name=f"game {self._rows[index] + 1}",
            setup=np.unpackbits(row["setup"], count=2 * size**2).reshape(2, size, size) > 0,
            to_play=int(row["to_play"]),
            komi=float(row["komi"]),
            actions=rows_of("moves", row["first_move"]),
            result=float(row["result"]),
            area=row["area"] if row["has_area"] else None,
            policies=None if first_policy == _ABSENT else rows_of("policies", first_policy),
            chosen=int(row["chosen"]),
            values=rows_of("values", first_policy) if has_values else None,
            labels=labels,
        )


@functools.lru_cache  # A large file is read through once, however many splits use it.
def _checksum(path: Path, stamp: object) -> int:
    with paths.accessing("read", path), path.open("rb") as file:
        blocks = iter(functools.partial(file.read, 2**22), b"")
        return functools.reduce(lambda so_far, block: zlib.crc32(block, so_far), blocks, 0)


def _mapped(root: Path, path: Path, layout: np.dtype, rows: int) -> np.ndarray:
    with paths.accessing("read", path):
        if path.stat().st_size != rows * layout.itemsize:
            raise ZeroError(f"{path} is damaged: it should have {rows * layout.itemsize:,} bytes")
        expected = read_summary(root).checksums.get(str(path.relative_to(root)))
        if expected is not None and expected != _checksum(path, files.stamp(path)):
            raise ZeroError(f"{path} is damaged: it has changed since the data set was made")
        return np.asarray(np.memmap(path, layout, mode="r"))
