"""The whole pipeline on 4x4, taught by random games."""

import dataclasses
import io
import json
import re
import shutil

import jax
import numpy as np
import pytest

import zero
from tests import reference
from tests.alphago.runs import TINY_2016, records_in
from tests.boards import pick, stack
from tests.runs import contents, metrics
from zero.alphago import policy_games, value_games
from zero.alphago.networks import build
from zero.alphago.pipeline import finished
from zero.alphago.reinforce import POLICY_GRADIENT, LearnerMoves, Opponents
from zero.cli.main import main
from zero.diagnostics import chips, pipeline_check
from zero.engine.config import EngineConfig
from zero.go import Go
from zero.gtp.server import Server
from zero.gtp.wire import Wire
from zero.learn.learner import Learner
from zero.players import engine_of
from zero.runtime import devices
from zero.supervised.data import sampling
from zero.supervised.data.sampling import example_of
from zero.supervised.data.stored import Split


@pytest.mark.slow
def test_stages_run_one_by_one_and_stopped_give_the_same_system(alphago_run, tmp_path, capsys):
    run, command = tmp_path / "run", f"--run-dir={tmp_path}/run"
    short = TINY_2016.replace(reinforce={"iterations": 3})
    assert zero.train_alphago(short, run, games=records_in(tmp_path), stage="policy") is None
    assert main(["alphago", "value", command]) == 1
    assert "run `reinforce` first" in capsys.readouterr().err
    assert main(["alphago", "reinforce", command]) == 0
    assert "The next stage is rollout" in capsys.readouterr().out
    assert main(["match", str(run), "random"]) == 1
    assert "has stages to go" in capsys.readouterr().err
    assert main(["alphago", "all", command, "--reinforce.iterations=6"]) == 0
    assert contents(run / "models") == contents(alphago_run / "models")
    assert metrics(run / "reinforce") == metrics(alphago_run / "reinforce")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("all --run-dir new", "a new run needs --games"),
        ("positions --run-dir new", "run `games` first"),
        ("all --run-dir run --channels 16", "has begun with channels 8, not 16"),
        ("all --run-dir run --positions.latest 3", "has begun with positions.latest 12, not 3"),
        ("all --run-dir new --games x --reinforce.games 4", "even number for each of 4 devices"),
        ("all --run-dir run/policy", "holds a run of `zero supervised`"),
    ],
)
def test_a_mistake_is_named(arguments, cause, alphago_run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(alphago_run, "run")
    before = contents(tmp_path)
    assert main(["alphago", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_stage_that_is_redone_retires_the_system(alphago_run, tmp_path):
    run = shutil.copytree(alphago_run, tmp_path / "run")
    longer = TINY_2016.replace(rollout={"iterations": 2}, value={"iterations": 2})
    assert zero.train_alphago(longer, run, stage="rollout") is None
    with pytest.raises(zero.ZeroError, match="has stages to go"):
        zero.load_model(run)
    with pytest.raises(zero.ZeroError, match="run `value` first"):
        finished(run, "value")


@pytest.mark.slow
def test_patterns_learn_from_empty_points_alone(alphago_run):
    """Untrained, their loss is the log of the number of moves, which is 16 only at the start."""
    for stage in ("rollout", "tree"):
        assert metrics(alphago_run / stage)[0]["policy_entropy"] < np.log(10)


@pytest.mark.slow
def test_the_value_networks_loss_is_its_squared_error_alone(alphago_run):
    (line,) = metrics(alphago_run / "value")
    assert line["loss"] == pytest.approx(line["value_error_trained"])
    assert "policy_loss" not in line


def fond_of_rows(*rows):
    """A policy's weights for each row, which make it play there while it can."""
    network = build(TINY_2016.replace(policy={"moves_ahead": 1}).network("policy"))
    params = jax.tree.map(lambda like: np.zeros(like.shape, "f4"), network.shapes(4)["params"])
    biases = (np.float32(30) * (np.arange(16) // 4 == row) for row in rows)
    return network, [{"params": params | {"biases": each}} for each in biases]


def test_the_learner_has_black_and_then_white():
    network, weights = fond_of_rows(0, 3)
    games = Opponents(network, Go(4, 0.5), pairs=1).play(*devices.replicate((*weights, 0, 0)))
    assert (games.actions[..., :4] // 4).tolist() == [[[0, 3, 0, 3], [3, 0, 3, 0]]] * 4


def test_a_value_game_is_supervised_moves_a_random_one_and_reinforced_moves():
    network, weights = fond_of_rows(0, 3)
    config = TINY_2016.positions.replace(at_once=64, latest=3)
    play = value_games.program(Go(4, 0.5), network, config)
    games, us = play(*devices.replicate((*weights, np.zeros(2, np.uint32))))
    assert max(us) > 1
    for rows, u in zip(np.asarray(games.actions) // 4, us.tolist(), strict=True):
        assert (rows[:, : u - 1] == 0).all() and (rows[:, u] == 3).all()
        assert {1, 2} & set(rows[:, u - 1])


@pytest.mark.slow
def test_the_opponents_are_the_pool(alphago_run):
    lines = metrics(alphago_run / "reinforce")
    assert all(line["opponent"] in range(0, line["iteration"], 2) for line in lines)
    assert len({line["opponent"] for line in lines}) > 1


@pytest.mark.slow
def test_the_value_networks_games_are_finished_and_mark_one_position(alphago_run):
    games = Split(alphago_run / "positions", 4, held_out=False)
    assert len(set(games.chosen)) > 5
    for game in games:
        plain = reference.Game.empty(4)
        for action in game.actions.tolist():
            assert plain.legal()[action]
            plain = plain.play(action)
        assert plain.is_over() and game.result == np.sign(plain.score(0.5))
        assert 1 <= game.chosen <= min(12, len(game.actions) - 1)


def test_the_policy_gradient_is_the_papers_on_average():
    """z log p(a | s), summed over the learner's moves and averaged over the games."""
    config = TINY_2016.replace(reinforce={"games": 8, "batch_size": 1600}).reinforcing()
    network, game = build(config.network), Go(4, 0.5)
    variables = jax.jit(network.init, static_argnums=1)(jax.random.key(0), 4)
    lines = [[5, 6, 9, 10, 0], [5, 6, 9, 10]]  # The learner wins as Black, and loses as White.
    actions = np.array([line + [16] * (32 - len(line)) for line in lines], np.int16)
    games = policy_games.Games(actions, np.array([5, 4]), np.ones(2))
    key = jax.random.key(0)
    drawn = jax.jit(LearnerMoves.draw, static_argnums=3)(LearnerMoves(game, games), 0, key, 400)
    learner = Learner(dataclasses.replace(network, heads=(POLICY_GRADIENT,)), config.learner)
    loss, _ = jax.jit(learner.loss)(variables, drawn, key)

    states = [game.init()]
    for action in lines[0]:
        states.append(game.step(states[-1], action))
    logits = jax.jit(network.predict)(variables, stack(states).position).policy_logits
    log_p = [
        jax.nn.log_softmax(logits[move, :16], where=game.legal_actions(states[move])[:16])[action]
        for move, action in enumerate(lines[0])
    ]
    np.testing.assert_allclose(loss, -(sum(log_p[::2]) - sum(log_p[1::2])) / 2, atol=0.05)


@pytest.mark.slow
def test_later_moves_are_taught_under_the_same_symmetry(alphago_run):
    split = Split(alphago_run / "games", 4, held_out=False)
    moves = np.array([[0, split.lengths[0] - 2]] * 20)
    sample = sampling.gather(split, np.zeros(20, int), moves)
    (head,) = build(TINY_2016.network("policy")).heads
    examples = jax.jit(lambda sample: jax.vmap(example_of)(*sample.replayed()))(sample)
    later = jax.vmap(head.target)(examples)
    assert later[0].argmax(axis=1).tolist() == split[0].actions[1:3].tolist()
    assert not later[1, 1].any()
    for symmetry in range(8):
        turned = head.symmetry(later[0], symmetry)
        np.testing.assert_array_equal(turned[1], zero.go.transform_policy(later[0, 1], symmetry))
    assert "later_moves_loss" in metrics(alphago_run / "policy")[0]


@pytest.mark.slow
def test_the_run_is_a_model_like_any_other(alphago_run, tmp_path, capsys):
    model = tmp_path / "model"
    assert main(["export", str(alphago_run), "--out", str(model)]) == 0
    system = zero.load_model(model)
    states = stack([Go(4).init()])
    assert (
        system.predict(states).value == zero.load_model(alphago_run / "value").predict(states).value
    )
    assert zero.play_match(model, "random", games=8, simulations=32).wins >= 6
    assert (
        pick(zero.search_positions(system.with_search(top_moves=2), states), 0)
        .visits.astype(bool)
        .sum()
        <= 3
    )

    (tmp_path / "game.sgf").write_text("(;SZ[4];B[bb];W[cc])")
    capsys.readouterr()
    assert main(f"analyze {tmp_path}/game.sgf --model {model} --simulations 8 --json".split()) == 0
    assert len(json.loads(capsys.readouterr().out)["moves"]) == 2

    sink, script = io.BytesIO(), b"genmove b\ngenmove w\nkata-genmove_analyze b 1 ownership true\n"
    Server(engine_of(system, EngineConfig(simulations=32)), Wire(io.BytesIO(script), sink)).serve()
    assert re.fullmatch(
        r"(= [A-D][1-4]\s+){2}=\s+info move .*play \w+\s+", sink.getvalue().decode(), re.S
    )


@pytest.mark.slow
def test_the_tpu_check_compiles_every_program(monkeypatch):
    monkeypatch.setattr(chips, "absent_devices", lambda target: jax.devices())
    report = pipeline_check.check(TINY_2016, "v5e-4")
    assert report.fits and len(report.memory) == 12
    assert report.memory["tree: learning"] > 3 * 4 * 2**18  # its three tables
