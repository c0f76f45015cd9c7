"""A teacher's labels, measuring by them and learning from them, and the public reader."""

import json

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
import pytest
import scipy

import zero
from tests import reference
from tests.runs import TINY, metrics
from zero import go
from zero.cli.main import main
from zero.nets.model import Model
from zero.runtime.run_directory import RunDirectory
from zero.supervised.data import exporting, sampling
from zero.supervised.data.stored import Split


class Counting(nn.Module):
    """It prefers the first points, and judges by the stones on the board."""

    slope: float = 1.0

    def __call__(self, stones, train):
        lead = stones.sum(axis=(1, 2))
        logits = jnp.tile(-self.slope * jnp.arange(10) / 4, (len(stones), 1))
        return zero.Prediction(
            logits, self.slope * lead / 4, self.slope * stones, self.slope * lead
        )


def counting(slope=1.0):
    return Model(
        zero.Network(Counting(slope), encode=go.stones), {}, 3, 2.5, 0, learned_from=("sums",)
    )


@pytest.fixture(scope="module")
def labelled(trained_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled") / "data"
    zero.make_dataset(trained_run, folder, held_out=0.5, teacher=counting())
    return folder


def plain_positions(game):
    board = tuple((game.setup[0] * 1 - game.setup[1]).ravel().tolist())
    plain = [reference.Game((board,), 1 - 2 * game.to_play)]
    for action in game.actions[:-1].tolist():
        plain.append(plain[-1].play(action))
    return plain


def assert_labels_are_right(split):
    for game in (split[index] for index in range(len(split))):
        plain = plain_positions(game)
        for label in game.labels:
            position = plain[label["move"]]
            stones = position.colour * np.array(position.board)
            # A data set's positions know only simple ko.
            legal = reference.Game(position.boards[-2:], position.colour).legal()
            odds = np.exp(-np.arange(10) / 4) * legal
            np.testing.assert_allclose(label["policy"], odds / odds.sum(), atol=1e-3)
            np.testing.assert_allclose(label["ownership"].ravel(), np.tanh(stones), atol=1e-3)
            assert label["value"] == pytest.approx(np.tanh(stones.sum() / 4), abs=1e-3)
            assert label["score"] == stones.sum()


def test_every_position_gets_the_teachers_view_of_it(labelled):
    split = Split(labelled, 3, held_out=None)
    assert all(list(game.labels["move"]) == list(range(len(game.actions))) for game in split)
    assert_labels_are_right(split)


def test_a_limit_labels_just_so_many_and_only_those_are_drawn(labelled, tmp_path):
    summary = zero.make_dataset(labelled, tmp_path / "few", teacher=counting(), positions=21)
    split = Split(tmp_path / "few", 3, held_out=None)
    assert summary.sizes[3].labels == split.usable.sum() == 21
    assert len(split) == len(Split(labelled, 3, held_out=None))
    assert_labels_are_right(split)
    games, moves = sampling.draw(split, np.random.default_rng(0), 2000, 4)
    drawn = {(game, move) for game, some in zip(games, moves, strict=True) for move in some}
    assert drawn == {(at, move) for at in range(len(split)) for move in split[at].labels["move"]}


def test_cover_takes_each_position_once():
    counts = np.array([1, 0, 8, 9, 30])
    games, places, is_real = sampling.cover(counts, 8)
    found = sorted(zip(games[is_real.nonzero()[0]], places[is_real], strict=True))
    assert found == [(game, place) for game, count in enumerate(counts) for place in range(count)]
    assert (places < counts[games, None]).all()


def test_the_measures_are_those_worked_out_plainly(labelled):
    itself = zero.measure_predictions(counting(), labelled, positions=256).teacher
    assert itself.agreement == 1
    assert max(itself.policy_divergence, itself.win_rate_error, itself.score_error) < 1e-3

    found = zero.measure_predictions(counting(slope=2.0), labelled, positions=256)
    split = Split(labelled, 3, held_out=True)
    rows = []
    for index, moves in zip(*sampling.draw(split, np.random.default_rng(0), 32, 8), strict=True):
        game = split[index]
        for move in moves:
            position, told = plain_positions(game)[move], game.labels["policy"][move].astype(float)
            lead = position.colour * sum(position.board)
            ours = np.exp(-np.arange(10) / 2) * (told > 0)
            won, rate = (1 + position.colour * game.result) / 2, (1 + np.tanh(lead / 2)) / 2
            rows.append((scipy.stats.entropy(told, ours), abs(lead), (won - rate) ** 2, rate, won))
    divergence, score_error, brier, rates, won = np.array(rows).T
    assert found.teacher.policy_divergence == pytest.approx(divergence.mean(), abs=1e-3)
    assert found.teacher.score_error == pytest.approx(score_error.mean())
    assert found.value_error == pytest.approx(brier.mean(), abs=1e-5)
    assert sum(tenth.positions for tenth in found.calibration) == 256
    even = next(tenth for tenth in found.calibration if tenth.predicted == 0.5)
    assert (even.positions, even.won) == (
        sum(rates == 0.5),
        pytest.approx(won[rates == 0.5].mean()),
    )


def test_what_a_teacher_lacks_is_taken_from_the_game_and_not_measured(trained_run, tmp_path):
    class PolicyOnly(Counting):
        def __call__(self, stones, train):
            return super().__call__(stones, train).replace(ownership_logits=None, score=None)

    network = zero.Network(PolicyOnly(), encode=go.stones, has_value=False)
    teacher = Model(network, {}, 3, 2.5, 0)
    zero.make_dataset(trained_run, tmp_path / "data", held_out=1, teacher=teacher)
    (batch,) = zero.read_batches(tmp_path / "data", 10_000, held_out=True)
    np.testing.assert_array_equal(np.sign(batch.score), batch.result)
    found = zero.measure_predictions(teacher, tmp_path / "data", positions=256)
    assert (found.teacher.win_rate_error, found.teacher.score_error) == (None, None)
    assert not found.calibration
    assert found.teacher.agreement == 1 > found.teacher.agreement_interval[0]


def test_the_commands_label_and_measure(trained_run, tmp_path, capsys):
    data = f"{tmp_path}/data"
    flags = ["--out", data, "--held-out=1", "--teacher", str(trained_run), "--positions=100"]
    assert main(["dataset", str(trained_run), *flags]) == 0
    assert "Positions labelled: 100" in capsys.readouterr().out
    models = [str(trained_run), f"{trained_run}/models/000000.npz"]
    assert main(["measure", *models, "--data", data, "--positions=256", "--json"]) == 0
    trained, untrained = (each["teacher"] for each in json.loads(capsys.readouterr().out)["models"])
    assert trained["policy_divergence"] < 1e-3 < untrained["policy_divergence_interval"][0]
    assert main(["measure", models[0], "--data", data, "--positions=256"]) == 0
    assert "which learned from self-play" in capsys.readouterr().out
    assert main(["dataset", str(trained_run), "--out", f"{data}2", "--positions=5"]) == 1
    assert "needs a teacher" in capsys.readouterr().err


@pytest.mark.slow
def test_a_student_nears_its_teacher_and_never_passes_for_self_taught(labelled, tmp_path):
    network = {"blocks": 1, "channels": 8}
    learner = {"batch_size": 32, "warmup_steps": 0, "symmetries": False}  # The teacher has none.
    config = zero.supervised_preset("cpu", labelled, iterations=3, steps=60, tested=256)
    config = config.replace(network=network, learner=learner)
    student = zero.train_model(config, tmp_path / "a")
    untrained = zero.measure_predictions(tmp_path / "a/models/000000.npz", labelled, positions=256)
    last = metrics(tmp_path / "a")[-1]
    assert last["held_out_policy_divergence"] < untrained.teacher.policy_divergence / 2
    assert last["ownership_loss"] > 0 and last["score_loss"] > 0

    zero.make_dataset(labelled, tmp_path / "other", held_out=0.5, teacher=tmp_path / "a")
    with pytest.raises(zero.ZeroError, match="labels by the teacher"):
        zero.train_model(config.replace(data=tmp_path / "other"), tmp_path / "a")

    onward = TINY.replace(init_from=tmp_path / "a", network=student.network.config, rating_share=0)
    zero.train_model(onward.replace(iterations=2), tmp_path / "b")
    (tmp_path / "a").rename(tmp_path / "moved")
    zero.train_model(onward.replace(iterations=3), tmp_path / "b")
    model = zero.load_model(tmp_path / "b")
    assert model.learned_from == ("self-play", "sums", "a teacher's labels")
    assert not model.is_from_nothing
    assert zero.make_dataset(tmp_path / "b", tmp_path / "c").learned_from == [*model.learned_from]


def test_the_reader_gives_each_position_of_a_run_once(trained_run, tmp_path):
    stones = zero.Network(Counting(), encode=go.stones)
    batches = list(zero.read_batches(trained_run, 50, network=stones))
    assert {len(batch.action) for batch in batches[:-1]} == {50}
    assert all(type(field) is np.ndarray for field in (*batches[0].inputs, *batches[0][1:]))
    found = [
        (*board.ravel(), action, result, round(float(value), 2), policy.argmax())
        for batch in batches
        for board, action, result, value, policy in zip(
            batch.inputs[0], batch.action, batch.result, batch.value, batch.policy, strict=True
        )
    ]
    expected = [
        (
            *(at.colour * np.array(at.board)),
            action,
            at.colour * game.result,
            round(float(at.colour * value), 2),
            policy.argmax(),
        )
        for game in exporting.games_of(RunDirectory(trained_run))
        if hasattr(game, "actions")
        for at, action, value, policy in zip(
            plain_positions(game), game.actions, game.values, game.policies, strict=True
        )
    ]
    assert len(found) > 100 and sorted(found) == sorted(expected)


def test_the_reader_gives_a_teachers_labels_and_zeros_own_planes(labelled):
    (batch,) = zero.read_batches(labelled, 10_000, held_out=True)
    planes, komi = batch.inputs
    assert planes.shape == (Split(labelled, 3, held_out=True).lengths.sum(), 3, 3, 16)
    lead = (planes[..., 0] - planes[..., 1]).sum(axis=(1, 2))
    np.testing.assert_array_equal(batch.score, lead)
    np.testing.assert_allclose(batch.value, np.tanh(lead / 4), atol=1e-3)
    assert set(batch.result) <= {-1, 0, 1} and komi.shape == lead.shape
    with pytest.raises(zero.ZeroError, match="has no 9x9 games"):
        zero.read_batches(labelled, size=9)


def test_a_games_later_values_decay_towards_its_result():
    found = sampling._later_values(np.array([0.5, 0.0], np.float16), result=-1.0)
    np.testing.assert_allclose(found, [0.1 * 0.5 + 0.9 * -0.9, -0.9], atol=1e-6)
