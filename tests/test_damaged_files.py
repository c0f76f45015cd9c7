"""Each stored format, with a bit flipped or its end cut off, gives what was stored or one line.

`tests/nets/test_damaged_models.py` does the same for models.
"""

import errno
import json
import logging
import resource
import shutil
import zipfile

import jax
import numpy as np
import pytest

import zero
from tests.runs import TINY
from tests.test_stored_formats import SAMPLES
from zero.arena.ledger import Ledger
from zero.cli.main import main
from zero.run import opponents, provenance, rater, stored_config
from zero.run.storage import Storage
from zero.runtime import files, metrics
from zero.runtime.checkpoints import Checkpoints
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.config import TrainConfig
from zero.selfplay.games import round_shapes
from zero.supervised.data import stored


def whole(value):
    with np.printoptions(threshold=10**9, floatmode="unique"):
        return repr(jax.tree.map(np.asarray, value))


def outcomes(paths, read, trials):
    """For each damage: "same", "different", or "refused" in one line. Anything else is raised."""
    chance, expected, found = np.random.default_rng(0), read(), []
    for trial in range(trials):
        path = paths[trial % len(paths)]
        data = path.read_bytes()
        at, bit = chance.integers(len(data)), chance.integers(8)
        flipped = data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]
        path.unlink()
        path.write_bytes(flipped if chance.random() > 0.15 else data[:at])
        try:
            found.append("same" if read() == expected else "different")
        except zero.ZeroError as error:
            assert "\n" not in str(error)
            found.append("refused")
        path.unlink()
        path.write_bytes(data)
    return set(found)


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)


@pytest.fixture
def run(tmp_path):
    return RunDirectory(shutil.copytree(SAMPLES / "run-v3", tmp_path / "run"))


def test_a_checkpoint(run):
    checkpoints = Checkpoints(run.checkpoints)
    last = checkpoints.iterations()[-1]
    paths = files_in(run.checkpoints / f"{last:06}")
    assert outcomes(paths, lambda: whole(checkpoints.restore(last)), 40) == {"same", "refused"}


def test_a_round_of_self_play(run):
    config, path = stored_config.read(run, TrainConfig), files_in(run.replay.folder)[0]
    storage, like = Storage(run, 1, 3, warn=print), round_shapes(3, 8, 1, resigns=True)

    def read():
        return whole(storage._read_round(3, int(path.stem), config.selfplay.games, like))

    assert outcomes([path], read, 200) == {"same", "refused"}
    storage.close()


def test_a_runs_results(run):
    files.write_json(run.ratings, 1, _contents(SAMPLES / "run-ratings-v1.json"))

    def read():
        return rater.stored_curve(run), opponents.stored_results(run), provenance.read(run)

    assert outcomes([run.ratings, run.opponents, run.provenance], read, 600) <= {"same", "refused"}


def _contents(path):
    return {k: v for k, v in json.loads(path.read_text()).items() if k != "format_version"}


def test_rating_games(tmp_path):
    sample = next((SAMPLES / "ratings-v1").glob("*/results.json"))
    terms, path = _contents(sample)["terms"], tmp_path / sample.parent.name / sample.name
    files.write_json(path, 1, _contents(sample))
    assert Ledger(tmp_path, terms).points
    assert outcomes([path], lambda: Ledger(tmp_path, terms).points, 300) <= {"same", "refused"}


def test_a_data_set(tmp_path):
    folder = shutil.copytree(SAMPLES / "dataset-v2", tmp_path / "data")

    def read():
        return [whole(game._asdict() | {"labels": game.labels.tobytes()}) for game in split()]

    def split():
        return stored.Split(folder, 3, held_out=None)

    assert outcomes(files_in(folder), read, 200) <= {"same", "refused"}


def test_the_text_that_users_may_edit_is_read_as_it_stands_or_refused(run):
    """A changed digit in these two is an edit, so a different result is the right one."""

    def read():
        return stored_config.read(run, TrainConfig), metrics.read(run)

    assert "refused" in outcomes([run.config, run.metrics], read, 600)


def test_a_failing_disk_is_not_taken_for_damage(run, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(zipfile.ZipFile, "read", fail)
    with pytest.raises(zero.ZeroError, match="Input/output error") as caught:
        files.read_arrays(files_in(run.replay.folder)[0])
    assert not isinstance(caught.value, files.UnusableError)


def test_a_disk_that_fills_inside_orbax_gives_one_line(tmp_path, caplog):
    checkpoints, before = Checkpoints(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    checkpoints.save(1, {"weights": np.ones(3), "count": 2**40})
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, before[1]))
    try:
        with pytest.raises(zero.ZeroError, match=r"File too large$"):
            checkpoints.save(2, {"weights": np.random.default_rng(0).random(2**19)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
    assert Checkpoints(tmp_path).iterations() == [1]
    np.testing.assert_equal(checkpoints.restore(1), {"weights": [1, 1, 1], "count": 2**40})


def test_escape_codes_in_a_name_never_reach_the_terminal(tmp_path, capsys):
    name = str(tmp_path / "\x1b[2J\x9b\x07")
    assert main(["show", name]) == 1
    assert main(["export", "default", "--out", name]) == 0
    with pytest.raises(SystemExit):
        main(["show", "a", name])
    printed = "".join(capsys.readouterr())
    assert printed.count("?[2J??") == 3 and printed.replace("\n", "").isprintable()


def test_a_run_outlives_damage_to_all_that_training_can_do_without(trained_run, tmp_path, capsys):
    run = RunDirectory(shutil.copytree(trained_run, tmp_path / "run"))
    for path in (run.ratings, run.provenance, run.models.path(3)):
        path.write_bytes(path.read_bytes()[:30])
    assert zero.train_model(TINY.replace(iterations=9), run.path).iteration == 9
    assert capsys.readouterr().out.count("going on without it") == 2
    assert (run.path / "unreadable-ratings.json").stat().st_size == 30
    run.models.path(6).write_bytes(b"PK")
    zero.train_model(TINY.replace(iterations=12), run.path)
    assert rater.stored_curve(run)[-1].iteration == 12
