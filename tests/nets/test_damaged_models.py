import io
import json

import jax
import numpy as np
import pytest

import zero
from tests.test_stored_formats import SAMPLES
from zero.nets.model import digest_of, read_stored, write_stored
from zero.runtime import files

SAMPLE = SAMPLES / "model-v1.npz"


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_changed_or_cut_file_gives_the_same_model_or_one_line(is_compressed, tmp_path):
    whole, chance, path = SAMPLE.read_bytes(), np.random.default_rng(0), tmp_path / "model.npz"
    if is_compressed:
        np.savez_compressed(packed := io.BytesIO(), **np.load(SAMPLE))
        whole = packed.getvalue()
    header, weights = read_stored(SAMPLE)
    causes = []
    for trial, at in enumerate(chance.integers(len(whole), size=400)):
        changed = whole[:at] + bytes([whole[at] ^ 1 << trial % 8]) + whole[at + 1 :]
        path.write_bytes(changed if trial % 10 else whole[:at])
        try:
            model = zero.load_model(path)
        except zero.ZeroError as error:
            causes.append(str(error))
        else:
            assert (model.digest(), model.komi) == (digest_of(weights), header["komi"])
    assert 200 < len(causes) < 400
    assert not any("\n" in cause for cause in causes)


def test_weights_that_are_not_numbers_are_refused(tmp_path):
    header, weights = read_stored(SAMPLE)
    write_stored(tmp_path / "nan.npz", header, jax.tree.map(lambda x: x * np.nan, weights))
    with pytest.raises(zero.ZeroError, match="not finite"):
        zero.load_model(tmp_path / "nan.npz")


@pytest.mark.parametrize(
    "odd",
    [
        {"size": "9"},
        {"size": 99},
        {"komi": None},
        {"network": []},
        {"parts": 3},
        {"learned_from": 1},
    ],
)
def test_an_odd_header_is_refused(odd, tmp_path):
    header, weights = read_stored(SAMPLE)
    arrays = {"header": np.array(json.dumps(header | odd)), "variables": weights}
    files.write_arrays(tmp_path / "odd.npz", arrays)
    with pytest.raises(zero.ZeroError):
        zero.load_model(tmp_path / "odd.npz")


def test_a_foreign_file_is_refused_without_being_read(tmp_path):
    with (tmp_path / "huge.npz").open("wb") as file:
        file.truncate(2**40)  # It takes no room on the disk, and wouldn't fit in memory.
    with pytest.raises(zero.ZeroError, match="not a file that Zero wrote"):
        zero.load_model(tmp_path / "huge.npz")
