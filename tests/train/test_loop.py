"""Whole runs in this process, on four devices."""

import functools
import json
import math
import shutil

import jax
import pytest
from sgfmill import sgf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zero
from tests import reference
from tests.runs import TINY, contents, metrics, names
from zero.nets.network import Network
from zero.runtime.metrics import MetricsLog
from zero.runtime.run_directory import RunDirectory
from zero.train.budget import Budget
from zero.train.presets import PRESETS
from zero.train.programs import Programs
from zero.train.storage import starting_config

EVALUATIONS_A_ROUND = 16 * (8 * 4 + 1 + 2)  # Each game's simulations, first root and verdicts.


@pytest.fixture
def run_dir(trained_run, tmp_path):
    return shutil.copytree(trained_run, tmp_path / "run")


def test_metrics_add_up(trained_run):
    lines = metrics(trained_run)
    assert [line["iteration"] for line in lines] == [1, 2, 3, 4, 5, 6]
    assert all(math.isfinite(value) for line in lines for value in line.values())
    rounds = RunDirectory(trained_run).replay.numbers()[-1]
    assert lines[-1]["evaluations"] == rounds * EVALUATIONS_A_ROUND
    assert 0 <= rounds * 8 * 16 - lines[-1]["positions"] < 16 * 18
    for before, line in zip([{"games": 0, "positions": 0}, *lines], lines, strict=False):
        length = (line["positions"] - before["positions"]) / (line["games"] - before["games"])
        assert line["game_length"] == pytest.approx(length)
        assert line["steps"] == math.ceil(TINY.learner.reuse * line["positions"] / 32)
        passes = line["evaluations"] + 3 * 32 * line["steps"]
        assert line["teraflops"] == pytest.approx(passes * Network(TINY.network).flops(3) / 1e12)


def test_a_limit_on_compute_stops_at_the_iteration_that_reaches_it(trained_run, tmp_path):
    lines = metrics(trained_run)
    config = TINY.replace(teraflops=lines[1]["teraflops"] * 0.99)
    for _ in ("a start", "a resume"):
        assert zero.train_model(config, tmp_path / "run").iteration == 2


def test_old_checkpoints_are_thinned_but_models_stay_at_intervals(trained_run):
    assert names(trained_run / "checkpoints") == ["000004", "000006"]
    assert names(trained_run / "models") == ["000000.npz", "000003.npz", "000006.npz"]


def test_sample_games_are_legal_finished_and_rightly_scored(trained_run):
    files = list((trained_run / "games").iterdir())
    assert len(files) == 6
    setups = set()
    for file in files:
        record = sgf.Sgf_game.from_bytes(file.read_bytes())
        stones = {(2 - row) * 3 + column for row, column in record.get_root().get_setup_stones()[0]}
        start = reference.Game((tuple(int(n in stones) for n in range(9)),), -1 if stones else 1)
        colours, points = zip(
            *(node.get_move() for node in record.get_main_sequence()[1:]), strict=True
        )
        assert (colours[0], record.get_handicap()) == (("w", 2) if stones else ("b", None))
        actions = [9 if point is None else (2 - point[0]) * 3 + point[1] for point in points]
        end = functools.reduce(reference.Game.play, actions, start)
        lead = end.score(record.get_komi())
        counted = f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "0"
        assert record.get_root().get("RE") in ([counted] if end.is_over() else ["B+R", "W+R"])
        setups.add((len(stones), record.get_komi()))
    assert {stones for stones, _ in setups} == {0, 2}
    assert len(setups) > 2


def test_a_damaged_checkpoint_costs_only_its_own_iterations(run_dir, trained_run, capsys):
    for file in (run_dir / "checkpoints/000006").rglob("d/*"):
        file.write_bytes(file.read_bytes()[:10])
    half_written = run_dir / "checkpoints/000008.orbax-checkpoint-tmp"
    shutil.copytree(run_dir / "checkpoints/000006", half_written)
    with (run_dir / "metrics.jsonl").open("a") as file:
        file.write('{"iteration": 7, "ga')
    zero.train_model(TINY.replace(iterations=6), run_dir)
    assert "going back to checkpoint 4" in capsys.readouterr().out
    assert metrics(run_dir) == metrics(trained_run)
    assert names(run_dir / "checkpoints") == ["000004", "000006", "unreadable-000006"]
    # TensorBoard, too, shows each iteration once.
    events = EventAccumulator(str(run_dir / "tensorboard")).Reload().Scalars("loss")
    assert [event.step for event in events] == [1, 2, 3, 4, 5, 6]
    assert contents(run_dir)["ratings.json"] == contents(trained_run)["ratings.json"]
    assert [e.value for e in events] == pytest.approx([line["loss"] for line in metrics(run_dir)])


def test_a_longer_limit_goes_on_and_nothing_recompiles(run_dir, trained_run, monkeypatch):
    # A process compiles the rater at its first rating, whatever tests came before this one.
    jax.clear_caches()
    zero.train_model(TINY.replace(iterations=9), shutil.copytree(run_dir, run_dir.with_name("b")))
    lowered, seen = [], []

    def listen(event, duration, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            lowered.append(details)

    write = MetricsLog.write
    monkeypatch.setattr(MetricsLog, "write", lambda *a: (write(*a), seen.append(len(lowered))))
    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        model = zero.train_model(TINY.replace(iterations=11, checkpoint_interval=3), run_dir)
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
    assert seen[0] >= 3
    assert seen == [len(lowered)] * 5
    assert json.loads((run_dir / "ratings.json").read_text())["curve"][-1]["iteration"] == 9
    assert metrics(run_dir)[:6] == metrics(trained_run)
    assert model.iteration == zero.load_model(run_dir).iteration == 11
    assert starting_config(run_dir, None, None).iterations == 11
    # The four rounds in the ring of checkpoint 9, and those up to checkpoint 11.
    rounds = [line["evaluations"] // EVALUATIONS_A_ROUND for line in metrics(run_dir)]
    assert RunDirectory(run_dir).replay.numbers() == list(range(rounds[8] - 3, rounds[10] + 1))


def test_a_conflict_names_each_field_and_changes_nothing(run_dir):
    before = contents(run_dir)
    with pytest.raises(zero.ZeroError, match=r"seed is 0, not 1; network\.blocks is 1, not 2$"):
        zero.train_model(TINY.replace(seed=1, iterations=9, network={"blocks": 2}), run_dir)
    assert contents(run_dir) == before


def test_a_newer_format_is_refused_and_left_alone(run_dir):
    config = json.loads((run_dir / "config.json").read_text())
    (run_dir / "config.json").write_text(json.dumps(config | {"format_version": 3, "new": 1}))
    before = contents(run_dir)
    for use in (functools.partial(zero.train_model, TINY), zero.load_model):
        with pytest.raises(zero.ZeroError, match="version 3, newer"):
            use(run_dir)
    assert contents(run_dir) == before


def test_a_run_whose_checkpoints_are_gone_is_not_started_over(run_dir):
    shutil.rmtree(run_dir / "checkpoints")
    before = contents(run_dir)
    with pytest.raises(zero.ZeroError, match="no checkpoint"):
        zero.train_model(TINY, run_dir)
    assert contents(run_dir) == before


def test_a_non_finite_loss_leaves_the_last_good_checkpoint(run_dir, trained_run):
    config = json.loads((run_dir / "config.json").read_text())
    config["learner"]["learning_rate"] = 1e30
    (run_dir / "config.json").write_text(json.dumps(config))
    with pytest.raises(zero.ZeroError, match=r"non-finite in iteration 7.*of iteration 6"):
        zero.train_model(starting_config(run_dir, None, None).replace(iterations=9), run_dir)
    assert contents(run_dir / "checkpoints") == contents(trained_run / "checkpoints")
    assert metrics(run_dir) == metrics(trained_run)
    assert zero.load_model(run_dir).iteration == 6


def test_a_runs_own_config_outranks_the_preset_that_it_came_from(trained_run, tmp_path):
    assert starting_config(trained_run, "smoke", None) == TINY.replace(iterations=6)
    assert starting_config(trained_run, "cpu", None) == PRESETS["cpu"]
    assert starting_config(tmp_path, None, None) == PRESETS["cpu"]


def test_limits_count_the_whole_run(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 1010.0)
    budget = Budget(TINY.replace(minutes=2), iteration=5, seconds=80, started=1000)
    budget.count_iteration(10)
    assert (budget.seconds_spent(), budget.seconds_left(), budget.is_used_up) == (90, 30, False)
    assert Budget(TINY.replace(minutes=1), 5, 80, 1000).is_used_up
    budget = Budget(TINY.replace(iterations=9, minutes=2), 5, 80, 1000)
    for seconds in (20, 3, 3):
        budget.count_iteration(seconds)
    assert (budget.seconds_left(), budget.is_used_up) == (3, False)
    budget.count_iteration(3)
    assert budget.is_used_up


def test_all_of_an_iterations_steps_in_one_call_learn_the_same(trained_run, tmp_path, monkeypatch):
    """As accelerators do. The metrics are averaged in another order."""

    def programs_for_an_accelerator(*arguments):
        programs = Programs(*arguments)
        programs.learns_in_one_call = True
        return programs

    monkeypatch.setattr("zero.train.loop.Programs", programs_for_an_accelerator)
    zero.train_model(TINY.replace(iterations=1), tmp_path)
    assert metrics(tmp_path) == [pytest.approx(metrics(trained_run)[0], rel=1e-5)]
