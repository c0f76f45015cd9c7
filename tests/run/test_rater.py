import itertools
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zero
from tests.runs import TINY, contents, metrics
from zero.run import rater
from zero.run.storage import Counters
from zero.runtime.run_directory import RunDirectory

SAMPLE = Path(__file__).parents[1] / f"samples/run-ratings-v{rater.FORMAT_VERSION}.json"


def ratings(run_dir):
    return json.loads((run_dir / "ratings.json").read_text())


def open_rater(run_dir, iteration):
    return rater.Rater(RunDirectory(run_dir), iteration, TINY.seed, TINY.rating_share)


def rate(opened, model, should_stop, **counts):
    return opened.rate(model, Counters(model.iteration, **counts), should_stop, say=print)


def test_kept_models_are_rated_within_the_share(trained_run):
    curve, results = ratings(trained_run)["curve"], ratings(trained_run)["results"]
    assert [point["iteration"] for point in curve] == [0, 3, 6]
    assert curve[0]["elo"] == 0
    assert all(p["elo_interval"][0] < p["elo"] < p["elo_interval"][1] for p in curve[1:])
    assert [(each["iteration"], each["opponent"]) for each in results] == [(3, 0), (6, 3), (6, 0)]
    spent = sum(result["evaluations"] for result in results)
    assert spent / metrics(trained_run)[-1]["evaluations"] == pytest.approx(0.25, rel=0.4)
    events = EventAccumulator(str(trained_run / "tensorboard")).Reload().Scalars("elo")
    assert [event.step for event in events] == [0, 3, 6]
    assert events[-1].value == pytest.approx(curve[-1]["elo"], abs=0.01)


def test_rating_alters_nothing_that_is_learned(trained_run, tmp_path, capsys):
    zero.train_model(TINY.replace(iterations=6, rating_share=0), tmp_path)
    assert metrics(tmp_path) == metrics(trained_run)
    assert contents(tmp_path / "models") == contents(trained_run / "models")
    assert not (tmp_path / "ratings.json").exists()
    assert "Elo" not in capsys.readouterr().out


def test_a_stop_drops_a_rating_and_the_resumed_run_makes_it_up(trained_run, tmp_path, capsys):
    run_dir = shutil.copytree(trained_run, tmp_path / "run")
    last, calls = metrics(run_dir)[-1], itertools.count()
    counts = {name: last[name] for name in ("evaluations", "games", "positions")}
    model = zero.load_model(run_dir)
    assert rate(open_rater(run_dir, 5), model, lambda: next(calls) == 2, **counts) is None
    assert next(calls) == 3
    assert ratings(run_dir)["curve"][-1]["iteration"] == 3
    zero.train_model(TINY.replace(iterations=7), run_dir)
    assert ratings(run_dir) == ratings(trained_run)
    assert f"  Elo {round(ratings(run_dir)['curve'][-1]['elo'])}  " in capsys.readouterr().out


def test_a_deleted_model_is_no_longer_an_opponent(trained_run, tmp_path):
    run_dir = shutil.copytree(trained_run, tmp_path / "run")
    (run_dir / "models/000003.npz").unlink()
    counts = {"evaluations": 3840, "games": 10, "positions": 100}
    model = zero.load_model(run_dir)
    assert rate(open_rater(run_dir, 5), model, lambda: False, **counts).iteration == 6
    assert [result["opponent"] for result in ratings(run_dir)["results"]] == [0, 0]


def test_a_stored_curve_opens_and_its_results_give_it_again(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "ratings.json")
    stored = json.loads(SAMPLE.read_text())["curve"]
    for point, expected in zip(open_rater(tmp_path, 1000).curve, stored, strict=True):
        for name, value in expected.items():
            assert getattr(point, name) == pytest.approx(value, abs=0.1)


def test_a_long_run_rates_its_models_ever_further_apart(tmp_path):
    result = rater.Result(600, 0, wins=1, losses=1, draws=0, evaluations=1)._asdict()
    (tmp_path / "ratings.json").write_text(json.dumps({"format_version": 1, "results": [result]}))
    (tmp_path / "models").mkdir()
    (rated := zero.load_model("default")).save(tmp_path / "models/000600.npz")
    started = []
    for iteration in (603, 606, 609):
        model = SimpleNamespace(iteration=iteration, size=3, network=rated.network)
        opened = open_rater(tmp_path, 600)
        counts = {"evaluations": 336_000, "games": 10, "positions": 100}
        rate(opened, model, lambda i=iteration: not started.append(i), **counts)
    assert started == [609]
