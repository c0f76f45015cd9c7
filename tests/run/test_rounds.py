import itertools

import numpy as np
import pytest

from zero.errors import ZeroError
from zero.run.rounds import Rounds
from zero.runtime import devices, hosts
from zero.runtime.background import Background
from zero.runtime.series import Shard, ShardedSeries

GAMES = 48
WHOLE = np.arange(2 * GAMES, dtype=np.int32).reshape(2, GAMES)


@pytest.fixture
def series(tmp_path):
    return ShardedSeries(tmp_path, ".npz")


@pytest.fixture
def each_host(series, monkeypatch):
    """Acts as the hosts of a pod, one after another."""

    def play(count):
        for host in range(count):
            monkeypatch.setattr(hosts, "count", lambda: count)
            monkeypatch.setattr(hosts, "index", lambda host=host: host)
            background = Background(before_each=lambda: None)
            yield Rounds(series, background)
            background.finish()

    return play


def write(pod, number, count):
    for rounds, part in zip(pod(count), np.split(WHOLE, count, axis=1), strict=True):
        rounds.write(number, devices.shard({"action": part}, axis=1))


@pytest.mark.parametrize(("writers", "readers"), list(itertools.permutations([1, 2, 3, 4], 2)))
def test_any_hosts_read_and_thin_what_any_others_wrote(writers, readers, each_host, series):
    for number in (1, 2, 3):
        write(each_host, number, writers)
    parts = []
    for rounds in each_host(readers):
        rounds.remove_before(2)
        rounds.remove_after(2)
        parts.append(rounds.read(2, GAMES)["action"])
    np.testing.assert_array_equal(parts, np.split(WHOLE, readers, axis=1))
    assert series.shards() == [Shard(2, host, writers) for host in range(writers)]


def test_a_stray_shard_is_ignored_and_a_missing_one_is_named(each_host, series):
    write(each_host, 1, 2)
    series.path(Shard(1, 3, 4)).touch()
    np.testing.assert_array_equal(next(each_host(1)).read(1, GAMES)["action"], WHOLE)
    series.path(Shard(1, 3, 4)).unlink()
    series.path(Shard(1, 1, 2)).unlink()
    with pytest.raises(ZeroError, match=r"can't read .*000001-1-of-2\.npz"):
        next(each_host(1)).read(1, GAMES)
