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
from zero import networks
from zero.alphago.pipeline import stored_pipeline
from zero.go import Go, superko
from zero.limits import RUN_VERSION
from zero.nets import model
from zero.run import opponents, provenance, retuning, stored_config
from zero.run.storage import Storage
from zero.runtime import run_directory, trees
from zero.selfplay.config import TrainConfig
from zero.selfplay.task import SelfPlay
from zero.supervised.config import SupervisedConfig
from zero.supervised.data import stored

SAMPLES = Path(__file__).parent / "samples"


def test_the_current_versions_have_samples():
    assert (SAMPLES / f"model-v{model.FORMAT_VERSION}.npz").is_file()
    assert (SAMPLES / f"run-v{RUN_VERSION}").is_dir()
    assert (SAMPLES / f"dataset-v{stored.FORMAT_VERSION}").is_dir()


@pytest.mark.parametrize("sample", ["model-v1.npz", "run-v1"])
def test_a_stored_model_predicts_what_it_did(sample):
    game, state = set_up(SEND_TWO_RETURN_ONE)
    prediction = zero.load_model(SAMPLES / sample).predict(stack([play(game, state, "A5 pass")]))
    for name, expected in json.loads((SAMPLES / "prediction-v1.json").read_text()).items():
        np.testing.assert_allclose(getattr(prediction, name), expected, atol=1e-4)


@pytest.mark.parametrize("sample", ["run-v1", "run-v2", "run-v3", "run-paper-v1"])
def test_a_stored_run_opens_whole(sample, tmp_path):
    """`run-v1` was written on one device, and `run-v2` by two hosts. Here there are four."""
    run = run_directory.RunDirectory(shutil.copytree(SAMPLES / sample, tmp_path / "run"))
    config, last = stored_config.read(run, TrainConfig), metrics(run.path)[-1]
    task = SelfPlay(config, networks.build(config.network))
    storage = Storage(run, config.model_interval, config.size, warn=pytest.fail)
    stored, counters = storage.restore()
    state, board = trees.from_dicts(task.shapes, stored), task.boards[config.size]
    like, held = board.actor.round_shapes(1), counters.rounds[config.size]
    rounds = storage.kept_rounds(config.size, held, config.selfplay.games, like)
    assert sum(int(moves.is_last.sum()) for _, moves in rounds) == last["games"]
    storage.close()
    assert state["learner"].steps == last["steps"]
    assert (counters.evaluations, counters.teraflops) == (
        last["evaluations"],
        last.get("teraflops", 0),
    )
    # Games in progress keep their past for superko only if fingerprints are made as they were.
    games = trees.from_dicts(Go(config.size).init(), state["boards"][str(config.size)]["games"])
    position, past = games.position, games.past
    assert position.moves.any()
    for slot, moves in enumerate(position.moves):
        assert np.array_equal(superko.fingerprint(position.boards[slot, 0]), past[slot, :, moves])


def test_settings_that_an_old_config_lacks_keep_their_old_meaning():
    config = stored_config.read(run_directory.RunDirectory(SAMPLES / "run-v1"), TrainConfig)
    assert (config.learner.optimizer, config.learner.halving_steps) == ("adamw", None)
    assert (config.network.liberties, config.network.counts) == (False, False)
    assert (config.search.score_weight, config.selfplay.komi_spread, config.rating_share) == (
        0,
        0,
        0,
    )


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


def test_a_stored_data_set_has_its_search_values_and_labels():
    """It is `run-v3`'s games, with 20 positions labelled by that run's model."""
    games = list(stored.Split(SAMPLES / "dataset-v2", 3, held_out=None))
    assert all(len(game.values) == len(game.actions) and game.values.any() for game in games)
    assert sum(len(game.labels) for game in games) == 20
    found = zero.measure_predictions(SAMPLES / "run-v3", SAMPLES / "dataset-v2", positions=1)
    assert max(found.teacher.policy_divergence, found.teacher.win_rate_error) < 1e-3
    assert stored.read_summary(SAMPLES / "dataset-v2").teacher == [
        "self-play",
        "a teacher's labels",
    ]


def test_a_stored_run_has_its_provenance_and_its_opponents():
    run = run_directory.RunDirectory(SAMPLES / "run-v3")
    assert [each["devices"] for each in provenance.read(run).trained_by] == ["1 x cpu"]
    assert [(each.opponent, each.games) for each in opponents.stored_results(run)] == [
        ("random", 4)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "sample", ["run-v1", "run-v2", "run-v3", "run-paper-v1", "run-supervised-v1"]
)
def test_a_stored_run_trains_on(sample, tmp_path):
    run = run_directory.RunDirectory(shutil.copytree(SAMPLES / sample, tmp_path / "run"))
    kind = SupervisedConfig if "supervised" in sample else TrainConfig
    before, data = metrics(run.path), {"data": str(SAMPLES / "dataset-v1")}
    config = stored_config.read(run, kind).replace(iterations=len(before) + 1)
    zero.train_model(config.replace(**data) if kind is SupervisedConfig else config, run.path)
    *kept, new = metrics(run.path)
    assert kept == before
    assert json.loads(run.config.read_text())["format_version"] == RUN_VERSION
    for total in before[-1].keys() & {"steps", "games", "positions", "evaluations", "teraflops"}:
        assert new[total] > before[-1][total]
    for total in new.keys() & {"promotions", "rejections", "resignations_tested"}:
        assert new[total] >= before[-1][total]


@pytest.mark.slow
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


def test_a_script_that_names_a_retuned_preset_still_fits_its_old_run_and_an_old_model(tmp_path):
    run, cpu = run_directory.RunDirectory(tmp_path), zero.preset("cpu")
    released = {"network": {"architecture": "pooled", "channels": 32}, "learner": {"reuse": 3}}
    began = cpu.replace(**released).replace(search={"simulations": 16}, komi=5)
    stored_config.write(run, began, identity={})
    asked = cpu.replace(komi=5, minutes=90)
    assert retuning.as_it_began(asked, cpu, tmp_path) == began.replace(minutes=90)
    assert retuning.as_it_began(asked.replace(komi=6), cpu, tmp_path).komi == 6  # to be refused

    started = cpu.replace(init_from=str(SAMPLES / "model-v1.npz"))
    assert retuning.as_it_began(started, cpu, tmp_path / "new").network.architecture == "pooled"


def test_a_script_that_starts_from_the_shipped_model_outlives_a_change_of_that_model(tmp_path):
    cpu = zero.preset("cpu")
    asked = cpu.replace(init_from="default", network={"blocks": 6})  # which matched the first one
    began = retuning.as_it_began(asked, cpu, tmp_path)
    assert began.network == zero.load_model("default").network.config

    earlier = began.replace(network={"architecture": "nested", "blocks": 7, "channels": 24})
    stored_config.write(run_directory.RunDirectory(tmp_path), earlier, identity={})
    assert retuning.as_it_began(asked, cpu, tmp_path) == earlier
