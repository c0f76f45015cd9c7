"""Learning from a data set, in which both sides fill the board from its top left corner."""

import itertools

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import ttest_1samp

import zero
from tests.runs import contents, metrics
from zero import records
from zero.cli.main import main
from zero.nets.model import Model
from zero.nets.network import Network
from zero.supervised import held_out

FLAGS = "--steps 30 --tested 256 --learner.batch-size 32 --learner.symmetries false"
FLAGS += " --network.blocks 1 --network.channels 16 --learner.warmup-steps 0"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """After two stones in the lower half, that is. White always wins."""
    folder = tmp_path_factory.mktemp("supervised")
    texts = [
        records.to_sgf([*start, *range(6)], size=4, komi=0.5, score=-1, black="", white="")
        for start in itertools.permutations(range(8, 16), 2)
    ]
    (folder / "games.sgf").write_text("".join(texts))
    zero.make_dataset(folder / "games.sgf", folder / "data", held_out=0.3)
    return folder / "data"


def supervised(run, flags):
    return main(["supervised", "--run-dir", str(run), *flags.split()])


def test_it_learns_resumes_exactly_plays_and_starts_self_play(data, tmp_path, capsys, monkeypatch):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    assert supervised(whole, f"--data {data} {FLAGS} --iterations 4") == 0
    assert "move accuracy: 7" in capsys.readouterr().out
    last = metrics(whole)[-1]
    assert last["held_out_accuracy"] >= 6 / 8
    assert last["held_out_value_error"] < 0.01
    assert (last["steps"], last["positions"]) == (120, 120 * 32)

    monkeypatch.chdir(data.parent)
    assert supervised(parts, f"--data data {FLAGS} --iterations 1") == 0
    monkeypatch.chdir(tmp_path)
    zero.make_dataset(data.parent / "games.sgf", "other", held_out=0.6)
    assert supervised(parts, "--data other --iterations 4") == 1
    assert "its data set has 56 games" in capsys.readouterr().err
    assert supervised(parts, "--iterations 4") == 0
    assert metrics(parts) == metrics(whole)
    assert contents(parts / "models").items() >= contents(whole / "models").items()

    assert zero.play_match(whole, "random", games=2, simulations=2).games == 2
    flags = f"--preset smoke --size 4 --iterations 0 --run-dir {tmp_path}/self --init-from {whole}"
    assert main(["train", *flags.split()]) == 0
    assert zero.measure_predictions(tmp_path / "self", data) == zero.measure_predictions(
        whole, data
    )
    assert main(["train", "--run-dir", str(whole)]) == 1
    assert "holds a run of `zero supervised`" in capsys.readouterr().err


def test_accuracy_and_value_error_by_hand(data):
    class Fixed(nn.Module):
        def __call__(self, planes, train):
            logits = jnp.tile(-jnp.arange(17.0), (len(planes), 1))
            return zero.Prediction(logits, jnp.full(len(planes), np.arctanh(0.5)))

    model = Model(Network(Fixed()), {}, size=4, komi=0.5, iteration=0)
    found = zero.measure_predictions(model, data, positions=512)
    assert (found.positions, found.accuracy) == (512, 6 / 8)
    assert found.value_error == pytest.approx((0.5**2 + 1.5**2) / 2 / 4)


def test_an_interval_counts_games_and_not_positions():
    games = np.repeat([3, 5, 8, 9], 100)
    per_game = np.array([0.3, 0.4, 0.5, 0.6])
    mean, interval = held_out.mean_over_games(per_game.repeat(100), games)
    assert (mean, *interval) == pytest.approx(
        (0.45, *ttest_1samp(per_game, 0).confidence_interval())
    )
    assert held_out.mean_over_games(np.ones(9), np.zeros(9, int)) == (1, (0, 1))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "a new run needs --data"),
        ("--data {data}/..", "is not a data set"),
        ("--data {data} --size 9", "has no 9x9 games, only 4x4"),
    ],
)
def test_a_mistake_is_named_before_a_run_is_made(flags, cause, data, tmp_path, capsys):
    assert supervised(tmp_path / "run", flags.format(data=data)) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
