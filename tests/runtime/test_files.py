import errno

import pytest

from zero.errors import ZeroError
from zero.runtime import files
from zero.runtime.series import Series, Shard, ShardedSeries


def test_a_failed_write_leaves_the_old_file(tmp_path):
    files.write_text(tmp_path / "file", "old")
    with (
        pytest.raises(ZeroError, match="file: No space"),
        files.replacing(tmp_path / "file") as new,
    ):
        new.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_pruning_spares_a_users_own_files(tmp_path):
    theirs = {"best.npz", "7.npz", "000009.txt", "000009 copy.npz"}
    for name in {"000001.npz", "000002.npz", "1000000.npz", "000003.npz.partial"} | theirs:
        (tmp_path / name).touch()
    series = Series(tmp_path, ".npz")
    assert series.numbers() == [1, 2, 1_000_000]
    series.remove_after(1)
    assert {path.name for path in tmp_path.iterdir()} == {"000001.npz"} | theirs


def test_shards_are_told_from_a_users_own_files(tmp_path):
    for name in ("000002-1-of-2.npz", "000001.npz", "000003-0-of-1.npz", "4-0-of-2.npz", "a.npz"):
        (tmp_path / name).touch()
    assert ShardedSeries(tmp_path, ".npz").shards() == [Shard(1, 0, 1), Shard(2, 1, 2)]
