"""Files written by released formats (tests/samples) must open, whole, for good.

Never regenerate a sample: add one for each new version.
"""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import zero
from tests import reference
from tests.boards import SEND_TWO_RETURN_ONE, play, set_up, stack
from tests.runs import metrics
from zero.alphago.config import stored_pipeline
from zero.go import Go, superko
from zero.nets import model
from zero.nets.network import Network
from zero.runtime import run_directory
from zero.supervised.data import stored
from zero.train.config import SupervisedConfig, TrainConfig
from zero.train.programs import Programs
from zero.train.self_play_storage import SelfPlayStorage
from zero.train.storage import stored_config

SAMPLES = Path(__file__).parent / "samples"


def test_the_current_versions_have_samples():
    assert (SAMPLES / f"model-v{model.FORMAT_VERSION}.npz").is_file()
    assert (SAMPLES / f"run-v{run_directory.FORMAT_VERSION}").is_dir()
    assert (SAMPLES / f"dataset-v{stored.FORMAT_VERSION}").is_dir()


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
    config, before = stored_config(run, TrainConfig), metrics(run.path)
    storage = SelfPlayStorage(run, Programs(config, Network(config.network)))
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


def test_a_stored_data_set_has_its_games():
    """It was made from `run-paper-v1` and from one record, whose terms are these."""
    played = stored.Split(SAMPLES / "dataset-v1", 3, held_out=False)
    assert all(np.allclose(game.policies.sum(axis=1), 1, atol=0.01) for game in played)
    for game in (game for game in played if game.area is not None):
        end = functools.reduce(reference.Game.play, game.actions.tolist(), reference.Game.empty(3))
        black, white = np.bitwise_count(game.area).sum(axis=1).tolist()
        assert (black - white - 2.5, game.result) == (end.score(2.5), np.sign(end.score(2.5)))
    (game,) = (
        game for side in (False, True) for game in stored.Split(SAMPLES / "dataset-v1", 5, side)
    )
    assert (game.komi, game.to_play, game.result, game.actions.tolist()) == (0.5, 1, 1, [12, 25])
    assert np.flatnonzero(game.setup).tolist() == [6, 18]


@pytest.mark.parametrize(
    ("name", "kind"), [("paper", TrainConfig), ("supervised", SupervisedConfig)]
)
def test_the_other_kinds_of_run_train_on(name, kind, tmp_path):
    run = run_directory.RunDirectory(shutil.copytree(SAMPLES / f"run-{name}-v1", tmp_path / "run"))
    before, data = metrics(run.path), {"data": str(SAMPLES / "dataset-v1")}
    config = stored_config(run, kind).replace(iterations=len(before) + 1)
    zero.train_model(config.replace(**data) if kind is SupervisedConfig else config, run.path)
    *kept, new = metrics(run.path)
    assert kept == before
    for total in new.keys() & {"steps", "promotions", "rejections", "resignations_tested"}:
        assert new[total] >= before[-1][total]


def test_a_stored_2016_run_predicts_what_it_did_and_trains_on(tmp_path):
    """It is packed, since its tables of patterns are large and nearly empty."""
    shutil.unpack_archive(SAMPLES / "run-alphago-v1.tar.xz", tmp_path)
    run, game = tmp_path / "run", Go(4, 0.5)
    system, states = zero.load_model(run), stack([play(game, game.init(), "B2 C2 C3")])
    for name, expected in json.loads((tmp_path / "predictions.json").read_text()).items():
        seen = system.parts[name].predict(states)
        found = seen.value_logit if name == "value" else seen.policy_logits
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert system.mix.replies

    before = metrics(run / "reinforce")
    zero.train_alphago(stored_pipeline(run).replace(reinforce={"iterations": 3}), run)
    *kept, new = metrics(run / "reinforce")
    assert (kept, new["steps"]) == (before, 3)
