"""Files written by released formats (tests/samples) must open, whole, for good.

Never regenerate a sample: add one for each new version.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import zero
from tests.boards import SEND_TWO_RETURN_ONE, play, set_up, stack
from tests.runs import metrics
from zero.go import superko
from zero.nets import model
from zero.nets.network import Network
from zero.runtime import run_directory
from zero.train.programs import Programs
from zero.train.storage import Storage, stored_config

SAMPLES = Path(__file__).parent / "samples"


def test_the_current_versions_have_samples():
    assert (SAMPLES / f"model-v{model.FORMAT_VERSION}.npz").is_file()
    assert (SAMPLES / f"run-v{run_directory.FORMAT_VERSION}").is_dir()


@pytest.mark.parametrize("sample", ["model-v1.npz", "run-v1"])
def test_a_stored_model_predicts_what_it_did(sample):
    game, state = set_up(SEND_TWO_RETURN_ONE)
    prediction = zero.load_model(SAMPLES / sample).predict(stack([play(game, state, "A5 pass")]))
    for name, expected in json.loads((SAMPLES / "prediction-v1.json").read_text()).items():
        np.testing.assert_allclose(getattr(prediction, name), expected, atol=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_run_opens_whole_and_trains_on(version, tmp_path):
    """The first was written on one device, and the second by two hosts. Here there are four."""
    sample = SAMPLES / f"run-v{version}"
    run = run_directory.RunDirectory(shutil.copytree(sample, tmp_path / "run"))
    config, before = stored_config(run), metrics(run.path)
    storage = Storage(run, Programs(config, Network(config.network)))
    snapshot = storage.restore(warn=pytest.fail)
    rounds = [moves for _, moves in storage.rounds_in_window(snapshot.counters.rounds)]
    storage.close()
    assert snapshot.learner.steps == before[-1]["steps"]
    assert sum(int(moves.is_last.sum()) for moves in rounds) == before[-1]["games"]
    # Games in progress keep their past for superko only if fingerprints are made as they were.
    position, past = snapshot.states.position, snapshot.states.past
    assert position.moves.any()
    for slot, moves in enumerate(position.moves):
        assert np.array_equal(superko.fingerprint(position.boards[slot, 0]), past[slot, :, moves])

    zero.train_model(config.replace(iterations=len(before) + 1), run.path)
    *kept, new = metrics(run.path)
    assert kept == before
    assert json.loads(run.config.read_text())["format_version"] == version
    assert new["games"] > before[-1]["games"]
