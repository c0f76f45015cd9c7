import json

import jax
import numpy as np
import pytest

import zero
from zero.go import Go
from zero.models import export_model


def with_header(model_file, out, **changes):
    with np.load(model_file) as arrays:
        header = json.loads(str(arrays["header"])) | changes
        np.savez(out, **(dict(arrays) | {"header": json.dumps(header)}))
    return out


def test_an_export_is_the_runs_latest_model(trained_run, tmp_path):
    assert export_model(trained_run, tmp_path / "new folder" / "model") == 6
    exported, stored = (zero.load_model(p) for p in (tmp_path / "new folder/model", trained_run))
    assert (exported.size, exported.komi, exported.iteration) == (3, 2.5, 6)
    assert exported.network == stored.network
    np.testing.assert_equal(*jax.device_get((exported.variables, stored.variables)))


def test_a_newer_format_is_refused(trained_run, tmp_path):
    newer = with_header(trained_run / "models/000006.npz", tmp_path / "m.npz", format_version=2)
    with pytest.raises(zero.ZeroError, match="version 2, newer"):
        zero.load_model(newer)


def test_weights_that_do_not_fit_are_refused(trained_run, tmp_path):
    odd = with_header(trained_run / "models/000006.npz", tmp_path / "m.npz", network={"blocks": 3})
    with pytest.raises(zero.ZeroError, match="don't fit"):
        zero.load_model(odd)


def test_other_files_are_named(trained_run, tmp_path):
    whole = (trained_run / "models/000006.npz").read_bytes()
    (tmp_path / "cut").write_bytes(whole[:-100])
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "game.sgf").write_text("(;GM[1])")
    np.savez(tmp_path / "arrays.npz", x=[1])
    np.savez(tmp_path / "pickled.npz", header=np.array({}))
    for path in [*tmp_path.iterdir(), tmp_path, tmp_path / "absent"]:
        with pytest.raises(zero.ZeroError, match=path.name):
            zero.load_model(path)


def test_a_single_game_is_not_mistaken_for_a_batch(trained_run):
    with pytest.raises(zero.ZeroError, match="batch"):
        zero.load_model(trained_run).predict(Go(3).init())
