"""The stored rounds of self-play. Each host writes its own games, as one shard a round.

A round is a pytree of arrays whose leading axes are [moves, games].
"""

import collections
import functools
from typing import Any

import jax
import numpy as np

from zero.runtime import devices, files, hosts
from zero.runtime.background import Background
from zero.runtime.series import Shard, ShardedSeries


class Rounds:
    """The folder is listed once, so that no later step takes longer for a larger window."""

    def __init__(self, series: ShardedSeries, background: Background) -> None:
        self._series = series
        self._background = background
        found = series.shards()
        present = collections.Counter((shard.number, shard.hosts) for shard in found)
        # How many hosts wrote each round. A whole set of shards comes last, and outranks a stray.
        self._writers = dict(sorted(present, key=lambda key: present[key] == key[1]))
        # Those that this host removes: its own, and its share of what a larger pod left.
        self._own = [shard for shard in found if shard.host % hosts.count() == hosts.index()]

    def write(self, number: int, moves: Any) -> None:
        """Fetches and writes a round in the background, while the devices go on."""
        shard = Shard(number, hosts.index(), hosts.count())
        path = self._series.path(shard)
        self._own.append(shard)
        self._writers[number] = shard.hosts
        held = [moves]  # The fetch empties this, or a slow upload would hold device memory.
        self._background.start(lambda: files.write_arrays(path, devices.gather(held.pop(), axis=1)))

    def read(self, number: int, games: int) -> dict[str, Any]:
        """This host's share of a round of `games` slots, however many hosts wrote it."""
        writers = self._writers.get(number, hosts.count())
        width, written = games // hosts.count(), games // writers
        start = hosts.index() * width
        overlapping = range(start // written, (start + width - 1) // written + 1)
        parts = [
            files.read_arrays(self._series.path(Shard(number, host, writers)))
            for host in overlapping
        ]
        own = slice(start % written, start % written + width)
        return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=1)[:, own], *parts)

    def remove_before(self, number: int) -> None:
        while self._own and self._own[0].number < number:
            self._remove(self._own.pop(0))

    def remove_after(self, number: int) -> None:
        """Also removes whatever was being written when a trainer died."""
        while self._own and self._own[-1].number > number:
            self._remove(self._own.pop())
        files.remove_partial(self._series.folder, self._series.suffix)

    def _remove(self, shard: Shard) -> None:
        self._background.start(functools.partial(files.remove, self._series.path(shard)))
