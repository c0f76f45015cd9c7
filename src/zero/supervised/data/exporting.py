"""The games in a run's stored rounds of self-play, with their searches' policies."""

import collections
from collections.abc import Iterator

import jax
import numpy as np

from zero.runtime import files
from zero.runtime.run_directory import RunDirectory
from zero.runtime.series import Shard, ShardedSeries
from zero.supervised.data.game import Game, Skipped

_Columns = dict[str, np.ndarray]  # Each has a row for each move.


def has_games(run: RunDirectory) -> bool:
    return any(series.shards() for series in _series(run)) and run.read_config() is not None


def _series(run: RunDirectory) -> list[ShardedSeries]:
    return [run.replay, *map(run.other_replay, run.other_sizes())]


def games_of(run: RunDirectory) -> Iterator[Game | Skipped]:
    """A run keeps only the rounds of its window, so the oldest games have lost their openings."""
    for series in _series(run):
        yield from _games_in(series, run.path if series is run.replay else series.folder)


def _games_in(series: ShardedSeries, name: object) -> Iterator[Game | Skipped]:
    begun: dict[int, list[_Columns]] = collections.defaultdict(list)
    for number, moves in _rounds(series):
        for slot, is_last in enumerate(moves["is_last"].T):
            first = 0
            for end in (np.flatnonzero(is_last) + 1).tolist():
                parts = [*begun.pop(slot, []), _part(moves, slot, first, end)]
                yield _game(f"{name}, round {number}, slot {slot}", parts)
                first = end
            if first < len(is_last):
                begun[slot].append(_part(moves, slot, first, len(is_last)))
    for slot in begun:
        yield Skipped(f"{name}, slot {slot}", "still being played")


def _rounds(series: ShardedSeries) -> Iterator[tuple[int, _Columns]]:
    """Those that every host has written. Each column is [moves, slots, ...]."""
    written = collections.Counter((shard.number, shard.hosts) for shard in series.shards())
    for number, hosts in dict(key for key, count in written.items() if count == key[1]).items():
        shards = [files.read_arrays(series.path(Shard(number, h, hosts))) for h in range(hosts)]
        moves = jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *shards)
        position = moves.pop("position")
        yield number, moves | position | {"boards": position["boards"][:, :, 0]}


def _part(moves: _Columns, slot: int, first: int, end: int) -> _Columns:
    return {name: column[first:end, slot].copy() for name, column in moves.items()}


def _game(name: str, parts: list[_Columns]) -> Game | Skipped:
    moves = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not np.array_equal(moves["moves"], np.arange(len(moves["moves"]))):
        return Skipped(name, "began before the stored rounds")
    area, komi = moves["area"][-1], float(moves["komi"][0])
    setup, owned = np.stack([moves["boards"][0], area])[..., None] >> np.arange(area.shape[1]) & 1
    is_counted = moves["never_resigns"][0] if "never_resigns" in moves else True
    return Game(
        name=name,
        setup=setup > 0,
        to_play=int(moves["to_play"][0]),
        komi=komi,
        actions=moves["action"],
        result=float(np.sign(owned[0].sum() - owned[1].sum() - komi)),
        area=area if is_counted else None,
        policies=moves["policy"],
        values=moves["search_value"],
    )
