"""A run's models, as the page and the report show them."""

import re
import shutil

import jax
import numpy as np
import pytest
from fastapi.testclient import TestClient

import zero
from tests.boards import stack
from tests.test_stored_formats import SAMPLES
from zero.cli.main import main
from zero.go import BLACK, Go
from zero.go.line import Line
from zero.runtime import metrics
from zero.runtime.run_directory import RunDirectory
from zero.web import report, watching
from zero.web.app import make_app

_POD = RunDirectory(SAMPLES / "run-v2")


def test_after_a_pass_a_model_is_shown_what_it_saw_in_self_play():
    model, game = zero.load_model("default"), Go(9, 7.5)
    line, state = Line.empty(9), game.init()
    for move in (40, 81):
        line, state = line.play(line.to_play, move), game.step(state, move)
    seen, shown = model.predict(stack([state])), watching.first_sight(model, line, 7.5)
    assert line.to_play == BLACK
    assert shown["black_win_rate"] == pytest.approx((1 + float(seen.value[0])) / 2, abs=1e-4)
    odds = jax.nn.softmax(seen.policy_logits[0], where=game.legal_actions(state))
    np.testing.assert_allclose(shown["policy"], odds, atol=1e-3)


def test_a_run_trained_anew_in_the_same_folder_is_another_run(tmp_path):
    run, found = RunDirectory(tmp_path / "run"), []
    for sample in ("run-v1", "run-v2"):
        shutil.rmtree(run.path, ignore_errors=True)
        shutil.copytree(SAMPLES / sample, run.path, copy_function=shutil.copy)
        assert watching.model(run, 2, None).digest() == zero.load_model(run.path).digest()
        found.append(watching.status(run)["identity"])
    assert found[0] != found[1]


def test_a_report_outlives_a_damaged_model_and_tells_runs_of_one_name_apart(tmp_path):
    runs = [shutil.copytree(SAMPLES / "run-v1", tmp_path / name / "run") for name in "ab"]
    (runs[0] / "models/000002.npz").write_bytes(b"PK")
    page = report.report(runs)
    assert "000002.npz is damaged" in page
    assert re.findall(r"<th style[^>]*>([^<]*)", page) == list(map(str, runs))


@pytest.mark.parametrize("axis", ["teraflops", "iterations"])
def test_a_report_is_drawn_against_the_axis_that_was_asked_for(axis, tmp_path, monkeypatch):
    labels = set()
    monkeypatch.setattr(report.Axes, "set_xlabel", lambda axes, label: labels.add(label))
    out = str(tmp_path / "report.html")
    assert main(["report", str(SAMPLES / "run-v3"), "--x-axis", axis, "--out", out]) == 0
    assert labels == {f"{axis.capitalize()} of training"}


def test_a_pods_run_in_a_bucket_is_served_and_reported(bucket, tmp_path):
    """`run-v2` was written by two hosts, and its latest metrics are in parts."""
    url, last = bucket.upload(SAMPLES / "run-v2", "watched"), metrics.read(_POD)[-1]
    browser = TestClient(make_app(url, "127.0.0.1"), "http://localhost")
    status = browser.get("/api/run").json()
    assert status["latest"] == last
    (game,) = browser.get(f"/api/run/games/{status['games'][-1]}").json()["games"]
    position = {name: game[name] for name in ("size", "komi", "rules")}
    seen = browser.post(f"/api/run/models/{status['models'][-1]}", json=position).json()
    assert sum(seen["policy"]) == pytest.approx(1, abs=0.01)
    assert main(["report", url]) == 0
    page = (bucket.download("watched", tmp_path / "run") / "report.html").read_text()
    assert f"{last['games']} games" in page
