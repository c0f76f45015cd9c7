"""Whole runs of self-play in this process, on four devices."""

import functools
import json
import math
import shutil

import jax
import pytest
from sgfmill import sgf

import zero
from tests import reference
from tests.runs import TINY, contents, metrics
from zero import networks
from zero.learn import trainer
from zero.run import stored_config
from zero.runtime.metrics import MetricsLog
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.config import TrainConfig
from zero.selfplay.presets import PRESETS

EVALUATIONS_A_ROUND = 16 * 8 * (1 + 4)  # Each move of each game has a root and its simulations.


@pytest.fixture
def run_dir(trained_run, tmp_path):
    return shutil.copytree(trained_run, tmp_path / "run")


def starting_config(run_dir, preset=None):
    return stored_config.to_change(run_dir, TrainConfig, preset, zero.preset)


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
        assert line["teraflops"] == pytest.approx(
            passes * networks.build(TINY.network).flops(3) / 1e12
        )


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


def test_a_resumed_run_equals_one_that_never_stopped(trained_run, tmp_path):
    for iterations in (5, 6):
        zero.train_model(TINY.replace(iterations=iterations), tmp_path)
    assert metrics(tmp_path) == metrics(trained_run)
    assert contents(tmp_path / "models").items() >= contents(trained_run / "models").items()
    assert contents(tmp_path)["ratings.json"] == contents(trained_run)["ratings.json"]


def test_a_longer_limit_goes_on_and_only_the_start_compiles(run_dir, trained_run, monkeypatch):
    # A process compiles the rater at its first rating, whatever tests came before this one.
    zero.train_model(TINY.replace(iterations=9), shutil.copytree(run_dir, run_dir.with_name("b")))
    lowered, seen = [], []

    def listen(event, duration, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            lowered.append(details)

    write = MetricsLog.write
    monkeypatch.setattr(MetricsLog, "write", lambda *a: (write(*a), seen.append(len(lowered))))
    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        jax.jit(lambda: 0)()  # This shows that the listener hears.
        model = zero.train_model(TINY.replace(iterations=11, checkpoint_interval=3), run_dir)
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
    assert (len(lowered), seen) == (1, [1] * 5)
    assert json.loads((run_dir / "ratings.json").read_text())["curve"][-1]["iteration"] == 9
    assert metrics(run_dir)[:6] == metrics(trained_run)
    assert model.iteration == zero.load_model(run_dir).iteration == 11
    assert starting_config(run_dir).iterations == 11
    # The four rounds in the ring of checkpoint 9, and those up to checkpoint 11.
    rounds = [line["evaluations"] // EVALUATIONS_A_ROUND for line in metrics(run_dir)]
    assert RunDirectory(run_dir).replay.numbers() == list(range(rounds[8] - 3, rounds[10] + 1))


def test_weights_that_are_not_finite_stop_the_run(run_dir, trained_run, monkeypatch):
    restore = trainer.Trainer.restore

    def restore_spoiled(self, state):
        restore(self, state.replace(variables=jax.tree.map(lambda x: x * 1e30, state.variables)))

    monkeypatch.setattr(trainer.Trainer, "restore", restore_spoiled)
    with pytest.raises(zero.ZeroError, match=r"non-finite in iteration 7.*of iteration 6"):
        zero.train_model(TINY.replace(iterations=9), run_dir)
    assert contents(run_dir / "checkpoints") == contents(trained_run / "checkpoints")
    assert zero.load_model(run_dir).iteration == 6


def test_a_loss_that_blows_up_but_stays_finite_stops_the_run(run_dir, trained_run, monkeypatch):
    restore = trainer.Trainer.restore

    def restore_spoiled(self, state):
        weights = state.variables | {
            "params": jax.tree.map(lambda x: x * 9, state.variables["params"])
        }
        restore(self, state.replace(variables=weights))

    monkeypatch.setattr(trainer.Trainer, "restore", restore_spoiled)
    with pytest.raises(zero.ZeroError, match=r"_loss rose to .* in iteration 7.*of iteration 6"):
        zero.train_model(TINY.replace(iterations=9), run_dir)
    assert contents(run_dir / "checkpoints") == contents(trained_run / "checkpoints")


@pytest.mark.parametrize(("back", "is_missing"), [(1, False), (3, True)])
def test_a_lost_round_leaves_a_smaller_window(back, is_missing, run_dir, capsys):
    replay = RunDirectory(run_dir).replay
    shard = replay.path(replay.shards()[-back])
    shard.write_bytes(shard.read_bytes()[:999])
    if is_missing:
        shard.unlink()
    for iterations in (7, 8):
        zero.train_model(TINY.replace(iterations=iterations), run_dir)
    assert capsys.readouterr().out.count("going on with a smaller window") == 1
    assert len(metrics(run_dir)) == 8


def test_a_runs_own_config_outranks_the_preset_that_it_came_from(trained_run, tmp_path):
    assert starting_config(trained_run, "smoke") == TINY.replace(iterations=6)
    assert starting_config(trained_run, "cpu") == PRESETS["cpu"]
    assert starting_config(tmp_path) == PRESETS["cpu"] == TrainConfig()


@pytest.mark.slow
def test_all_of_an_iterations_steps_in_one_call_learn_the_same(trained_run, tmp_path, monkeypatch):
    """As accelerators do. The metrics are averaged in another order."""
    monkeypatch.setattr(trainer, "_loops_on_device", lambda: True)
    zero.train_model(TINY.replace(iterations=1), tmp_path)
    assert metrics(tmp_path) == [pytest.approx(metrics(trained_run)[0], rel=1e-5)]


PLAIN = {"liberties": False, "counts": False}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"network": PLAIN | {"planes": "paper"}}, "komi varies, but the network's input"),
        (
            {"network": PLAIN | {"planes": "paper"}, "selfplay": {"komi_spread": 0}},
            "komi varies, but the network's input",
        ),
        ({"network": PLAIN | {"architecture": "2016-rollout"}}, "both a policy and a value"),
        ({"network": PLAIN | {"architecture": "resnet"}}, "choose from nested, pooled, dual-res"),
        ({"network": {"moves_ahead": 2}}, "moves_ahead must be 1"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_a_run_is_made(changes, cause, tmp_path):
    with pytest.raises(zero.ZeroError, match=cause):
        zero.train_model(TINY.replace(**changes), tmp_path / "run")
    assert not list(tmp_path.iterdir())
