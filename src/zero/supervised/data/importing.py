"""Makes a data set from game records, runs' self-play games and other data sets."""

import collections
import concurrent.futures
import contextlib
import functools
import itertools
import os
import shutil
import signal
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path

import loky

from zero.errors import ZeroError
from zero.nets.model import RECORDS
from zero.run import provenance
from zero.runtime import files, paths, process, progress, signals
from zero.runtime.run_directory import RunDirectory
from zero.supervised.data import exporting, parsing, replaying, sources, stored
from zero.supervised.data.game import Game, Skipped
from zero.supervised.data.labelling import Teacher, label
from zero.supervised.data.stored import Summary, Writer

DEFAULT_HELD_OUT = 0.05
_BYTES_PER_TASK, _BYTES_AHEAD = 2**16, 2**22  # of records, for one worker and for all
_MAX_WORKERS = 8  # More wouldn't help, since one process replays all the games that they parse.

Source = str | os.PathLike[str]


def import_games(
    inputs: Source | Sequence[Source], out: Source, held_out: float, teacher: Teacher | None
) -> Summary:
    """As `zero.make_dataset`, with the teacher loaded."""
    if not 0 <= held_out <= 1:
        raise ZeroError(f"held_out must be from 0 to 1, not {held_out}")
    inputs = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    for source in inputs:
        if not files.exists(paths.locate(source)):
            raise ZeroError(f"there is no file or folder at {source}")
    learned_from = dict.fromkeys(name for source in inputs for name in _learned_from(source))
    with contextlib.closing(_read(inputs)) as games:
        return write_dataset(_checked(games), paths.local(out), held_out, [*learned_from], teacher)


def write_dataset(
    games: Iterable[Game | Skipped],
    out: Path,
    held_out: float,
    learned_from: Sequence[str] = (RECORDS,),
    teacher: Teacher | None = None,
) -> Summary:
    """Writes the games, without duplicates, as a data set in the new folder `out`."""
    with signals.stop_by_exception(), _new_folder(out) as folder:
        summary = _write_games(games, Writer(folder, learned_from), held_out)
        return summary if teacher is None else label(folder, teacher)


def _write_games(games: Iterable[Game | Skipped], writer: Writer, held_out: float) -> Summary:
    seen: set[int] = set()
    example = ""
    with writer, progress.counter("games", None) as count:
        for game in games:
            if isinstance(game, Skipped):
                writer.skip(game)
                example = example or f"; the first is {game.name}: {game.detail or game.cause}"
            elif (digest := game.digest()) in seen:
                writer.skip(Skipped(game.name, "a duplicate"))
            else:
                seen.add(digest)
                writer.add(game, is_held_out=digest < held_out * 2**64)
            count()
        if not seen:
            causes = "; ".join(f"{cause}: {n}" for cause, n in writer.summary.skipped.items())
            raise ZeroError(f"found no game to keep ({causes or 'there is no .sgf file'}){example}")
        writer.finish()
    return writer.summary


@contextlib.contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """Yields a temporary folder, and renames it to `out` if the block succeeds."""
    if out.is_file() or files.listing(out):
        raise ZeroError(f"{out} is already in use; choose a new folder for the data set")
    out = out.resolve()
    files.make_folder(out.parent)
    with paths.accessing("write", out):
        beside = tempfile.mkdtemp(prefix=f"{out.name}.partial-", dir=out.parent)
        try:
            (folder := Path(beside, "data")).mkdir()
            yield folder
            folder.replace(out)
        finally:
            shutil.rmtree(beside)


def _read(inputs: Sequence[Source]) -> Generator[Game | Skipped, None, None]:
    records = []
    for source in inputs:
        if exporting.has_games(RunDirectory(source)):
            yield from exporting.games_of(RunDirectory(source))
        elif stored.is_dataset(source):
            for size in stored.read_summary(source).sizes:
                split = stored.Split(source, size, held_out=None)
                yield from (split[index] for index in range(len(split)))
        else:
            records.append(paths.local(source))
    yield from _parsed(itertools.chain.from_iterable(map(sources.records_in, records)))


def _learned_from(source: Source) -> Sequence[str]:
    if exporting.has_games(run := RunDirectory(source)):
        return provenance.of_self_play(run)
    return stored.read_summary(source).learned_from if stored.is_dataset(source) else [RECORDS]


def _parsed(found: Iterator[sources.File | Skipped]) -> Iterator[Game | Skipped]:
    """Parses files in worker processes, in order, with a bounded queue to limit the memory used."""
    workers = min(process.cores(), _MAX_WORKERS)
    ignore_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    waiting: collections.deque[tuple[concurrent.futures.Future, int]] = collections.deque()
    # JAX's threads wouldn't survive a fork, and Python's own spawn would rerun a user's script.
    with loky.ProcessPoolExecutor(workers, initializer=ignore_ctrl_c) as pool:
        for task, size in _tasks(found):
            waiting.append((pool.submit(parsing.parse_files, task), size))
            while len(waiting) > workers and sum(size for _, size in waiting) > _BYTES_AHEAD:
                yield from waiting.popleft()[0].result()
        while waiting:
            yield from waiting.popleft()[0].result()


def _tasks(
    found: Iterator[sources.File | Skipped],
) -> Iterator[tuple[list[sources.File | Skipped], int]]:
    """Groups of files, each with about the bytes that it takes."""
    task, size = [], 0
    for each in found:
        task.append(each)
        size += 500 + (len(each.contents) if isinstance(each, sources.File) else 0)
        if size >= _BYTES_PER_TASK:
            yield task, size
            task, size = [], 0
    if task:
        yield task, size


def _checked(games: Iterable[Game | Skipped]) -> Iterator[Game | Skipped]:
    """Checks that the games' moves are legal, in batches of one board size."""
    by_size: dict[int, list[Game]] = collections.defaultdict(list)
    for game in games:
        if isinstance(game, Skipped):
            yield game
            continue
        by_size[game.size].append(game)
        if len(by_size[game.size]) == replaying.CHECKED_AT_ONCE:
            yield from replaying.checked(by_size.pop(game.size))
    for rest in by_size.values():
        yield from replaying.checked(rest)
