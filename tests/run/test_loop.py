"""The loop and its storage, with the task that compiles nothing."""

import functools
import json
import shutil

import jax
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zero
from tests.run import fake
from tests.run.fake import FAKE, train
from tests.runs import contents, metrics, names
from zero.limits import RUN_VERSION
from zero.nets.model import read_stored
from zero.run.budget import Budget
from zero.run.storage import Counters
from zero.runtime.run_directory import RunDirectory


@pytest.fixture
def run_dir(fake_run, tmp_path):
    return shutil.copytree(fake_run, tmp_path / "run")


def edit_config(run_dir, edit):
    config = json.loads((run_dir / "config.json").read_text())
    edit(config)
    (run_dir / "config.json").write_text(json.dumps(config))


def test_a_limit_on_compute_stops_at_the_iteration_that_reaches_it(tmp_path):
    for _ in ("a start", "a resume"):
        assert train(FAKE.replace(teraflops=0.99), tmp_path).iteration == 2
    assert [line["teraflops"] for line in metrics(tmp_path)] == [0.5, 1]


def test_old_checkpoints_and_rounds_are_thinned_but_models_stay_at_intervals(fake_run):
    assert names(fake_run / "checkpoints") == ["000004", "000006"]
    assert names(fake_run / "models") == ["000000.npz", "000003.npz", "000006.npz"]


def test_a_longer_limit_goes_on_as_if_the_run_had_never_stopped(run_dir, tmp_path):
    for folder in (run_dir, tmp_path / "whole"):
        assert train(FAKE.replace(iterations=11, checkpoint_interval=3), folder).iteration == 11
    assert metrics(run_dir) == metrics(tmp_path / "whole")
    assert json.loads((run_dir / "config.json").read_text())["iterations"] == 11
    # The four rounds that checkpoint 9 needs, and those up to checkpoint 11.
    assert RunDirectory(run_dir).replay.numbers() == list(range(6, 12))


def test_a_damaged_checkpoint_costs_only_its_own_iterations(run_dir, fake_run, capsys):
    for file in (run_dir / "checkpoints/000006").rglob("d/*"):
        file.write_bytes(file.read_bytes()[:10])
    half_written = run_dir / "checkpoints/000008.orbax-checkpoint-tmp"
    shutil.copytree(run_dir / "checkpoints/000006", half_written)
    with (run_dir / "metrics.jsonl").open("a") as file:
        file.write('{"iteration": 7, "ga')
    train(FAKE, run_dir)
    assert "going back to checkpoint 4" in capsys.readouterr().out
    assert metrics(run_dir) == metrics(fake_run)
    assert names(run_dir / "checkpoints") == ["000004", "000006", "unreadable-000006"]
    # TensorBoard, too, shows each iteration once.
    events = EventAccumulator(str(run_dir / "tensorboard")).Reload().Scalars("loss")
    assert [event.step for event in events] == [1, 2, 3, 4, 5, 6]
    assert [e.value for e in events] == pytest.approx([line["loss"] for line in metrics(run_dir)])


def test_a_conflict_names_each_field_and_changes_nothing(run_dir):
    before = contents(run_dir)
    with pytest.raises(zero.ZeroError, match=r"seed is 0, not 1; network\.blocks is 4, not 2; to"):
        train(FAKE.replace(seed=1, iterations=9, network={"blocks": 2}), run_dir)
    assert contents(run_dir) == before


def test_a_newer_format_is_refused_and_left_alone(run_dir):
    edit_config(run_dir, lambda config: config.update(format_version=RUN_VERSION + 1, new=1))
    before = contents(run_dir)
    for use in (functools.partial(train, FAKE), zero.load_model):
        with pytest.raises(zero.ZeroError, match=f"version {RUN_VERSION + 1}, newer"):
            use(run_dir)
    assert contents(run_dir) == before


def test_a_setting_that_a_config_lacks_is_never_taken_from_the_defaults(run_dir):
    edit_config(run_dir, lambda config: config["learner"].pop("optimizer"))
    with pytest.raises(zero.ZeroError, match=r"damaged: it has no learner\.optimizer"):
        train(FAKE, run_dir)
    edit_config(run_dir, lambda config: config.update(format_version=2))
    with pytest.raises(zero.ZeroError, match=r"learner\.optimizer is adamw, not muon"):
        train(FAKE, run_dir)


def test_a_run_whose_checkpoints_are_gone_is_not_started_over(run_dir):
    shutil.rmtree(run_dir / "checkpoints")
    before = contents(run_dir)
    with pytest.raises(zero.ZeroError, match="no checkpoint"):
        train(FAKE, run_dir)
    assert contents(run_dir) == before


def test_a_non_finite_loss_leaves_the_last_good_checkpoint(run_dir, fake_run):
    edit_config(run_dir, lambda config: config["learner"].update(learning_rate=2))
    with pytest.raises(zero.ZeroError, match=r"non-finite in iteration 7.*of iteration 6"):
        train(FAKE.replace(iterations=9, learner={"learning_rate": 2}), run_dir)
    assert contents(run_dir / "checkpoints") == contents(fake_run / "checkpoints")
    assert metrics(run_dir) == metrics(fake_run)
    assert read_stored(run_dir)[0]["iteration"] == 6


def test_a_second_trainer_is_refused(fake_run):
    with RunDirectory(fake_run).lock.held(), pytest.raises(zero.ZeroError, match="already running"):
        train(FAKE, fake_run)


def test_minutes_count_training_over_every_resume_but_not_compiling(tmp_path, monkeypatch):
    now, iterate = [1000.0], fake.Fake.iterate

    def compile_for_a_minute_and_work_for_20_seconds(*arguments):
        for event, start, end in [("jaxpr_trace", 10, 20), ("backend_compile", 0, 60)]:
            name = f"/jax/core/compile/{event}_duration"
            jax.monitoring.record_event_time_span(name, now[0] + start, now[0] + end)
        now[0] += 80
        return iterate(*arguments)

    clock = type("Clock", (), {"monotonic": staticmethod(lambda: now[0])})
    monkeypatch.setattr("zero.runtime.compiling.time", clock)
    monkeypatch.setattr(fake.Fake, "iterate", compile_for_a_minute_and_work_for_20_seconds)
    assert [train(FAKE.replace(minutes=each), tmp_path).iteration for each in (1, 1, 2)] == [
        3,
        3,
        6,
    ]
    lines = map(json.loads, (tmp_path / "metrics.jsonl").read_text().splitlines())
    assert {line["seconds"] for line in lines} == {20}


def test_the_time_left_is_that_to_the_nearest_limit():
    so_far = Counters(iteration=6, seconds=90, teraflops=3)
    assert Budget(FAKE.replace(minutes=2)).seconds_left(so_far, 10) == 30
    assert Budget(FAKE.replace(teraflops=4)).seconds_left(so_far, 10) == pytest.approx(30)
    assert Budget(FAKE.replace(minutes=None)).seconds_left(so_far, 10) is None
    assert Budget(FAKE.replace(minutes=1)).is_used_up(so_far)
    budget = Budget(FAKE.replace(iterations=9, minutes=2))
    left = [
        budget.seconds_left(so_far.plus(iteration=n), each) for n, each in enumerate((20, 3, 3))
    ]
    assert left == [30, 6, 3]
    assert [budget.is_used_up(so_far.plus(iteration=n)) for n in (2, 3)] == [False, True]


def test_a_slow_run_keeps_and_rates_a_model_after_ten_minutes(tmp_path, monkeypatch):
    now, iterate, rated = [0.0], fake.Fake.iterate, []

    def take_four_minutes(*arguments):
        now[0] += 240
        return iterate(*arguments)

    clock = type("Clock", (), {"monotonic": staticmethod(lambda: now[0])})
    monkeypatch.setattr("zero.runtime.compiling.time", clock)
    monkeypatch.setattr(fake.Fake, "iterate", take_four_minutes)
    monkeypatch.setattr(fake.Fake, "rating_share", 0.05)
    monkeypatch.setattr("zero.run.rater.Rater.rate", lambda _, m, *rest: rated.append(m.iteration))
    train(FAKE.replace(iterations=8, model_interval=100, checkpoint_interval=1), tmp_path)
    assert rated == [0, 3]
    assert names(tmp_path / "models") == ["000000.npz", "000003.npz", "000008.npz"]
