"""A run's games against fixed models, and its record of what trained it."""

import json
import re
import shutil
import subprocess

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zero
from tests.runs import TINY, TINY_FLAGS, contents, metrics
from tests.test_stored_formats import SAMPLES
from zero.cli.main import main
from zero.run import opponents, provenance
from zero.runtime.run_directory import RunDirectory


@pytest.fixture(scope="module")
def challenged(trained_run, tmp_path_factory):
    """The run first ends at iteration 4, and its second opponent is its own untrained network."""
    run = tmp_path_factory.mktemp("opponents") / "run"
    flags = [
        *TINY_FLAGS,
        "--opponent-games=16",
        "--opponents",
        "random",
        f"{trained_run}/models/000000.npz",
    ]
    assert main(["train", f"--run-dir={run}", *flags, "--iterations=4"]) == 0
    assert main(["train", f"--run-dir={run}", "--iterations=6"]) == 0
    return run


def test_each_kept_model_plays_each_opponent_once_and_training_is_unaltered(
    challenged, trained_run
):
    results = opponents.stored_results(RunDirectory(challenged))
    untrained = f"{trained_run}/models/000000.npz"
    assert [each[:2] for each in results] == [
        (n, name) for n in (3, 4, 6) for name in ("random", untrained)
    ]
    assert metrics(challenged) == metrics(trained_run)
    assert contents(challenged / "models").items() >= contents(trained_run / "models").items()

    search = {"simulations": 4, "score_weight": 0}
    match = zero.play_match((challenged, search), (untrained, search), games=16)
    assert results[-1][3:] == (match.wins, match.losses, match.draws)
    stored = json.loads((challenged / "opponents.json").read_text())["results"][-1]
    assert (stored["elo"], tuple(stored["elo_interval"])) == (match.elo, match.elo_interval)
    events = EventAccumulator(str(challenged / "tensorboard")).Reload()
    assert [(each.step, each.value) for each in events.Scalars("score_against/random")] == [
        (each.iteration, each.score) for each in results[::2]
    ]


def test_results_after_the_checkpoint_are_dropped(challenged, tmp_path):
    run = RunDirectory(shutil.copytree(challenged, tmp_path / "run"))
    opponents.OpponentMatches(run, 3, [])
    assert {each.iteration for each in opponents.stored_results(run)} == {3}


def test_the_report_draws_them_and_groups_runs_into_arms(challenged, trained_run, tmp_path):
    copy = shutil.copytree(challenged, tmp_path / "copy")
    arm = ["--arm", "<i>ours", str(challenged), str(copy)]
    assert main(["report", str(trained_run), *arm, f"--out={tmp_path}/r.html"]) == 0
    page = (tmp_path / "r.html").read_text()
    assert "Elo against random" in re.findall("<h3>(.*)</h3>", page)
    assert page.count("(&lt;i&gt;ours)") == 2 and "interval across them" in page
    assert page.count("It learned from self-play.") == 3


def test_an_opponent_that_cannot_play_is_refused_before_the_run_begins(tmp_path):
    for name, cause in [("missing.npz", "no model"), ("gtp:sh", "must be models")]:
        with pytest.raises(zero.ZeroError, match=cause):
            zero.train_model(TINY.replace(opponents=[name]), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_records_its_version_commit_and_devices(challenged):
    (entry,) = provenance.read(RunDirectory(challenged)).trained_by
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=SAMPLES, capture_output=True, text=True)
    assert (entry["commit"] or "").removesuffix("-dirty") == head.stdout.strip()
    assert (entry["first_iteration"], entry["version"], entry["devices"]) == (1, "0.1.0", "4 x cpu")
    assert zero.load_model(challenged).is_from_nothing


def test_other_devices_add_an_entry_and_work_that_was_lost_loses_its_own():
    ours = provenance.Provenance(()).resumed_after(0).trained_by[0]
    elsewhere = [ours | {"first_iteration": first, "devices": str(first)} for first in (1, 8)]
    found = provenance.Provenance((), tuple(elsewhere)).resumed_after(7).trained_by
    assert found == (elsewhere[0], ours | {"first_iteration": 8})


def test_an_older_model_is_not_taken_to_be_from_nothing():
    assert zero.load_model(SAMPLES / "model-v1.npz").learned_from == ("an unrecorded source",)
