"""The names that scripts use."""

import math
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import flax.linen as nn
import jax
import numpy as np
import pytest

import zero
from tests.play.fakes import Fake
from tests.runs import TINY, metrics
from zero.go import Go
from zero.nets.model import export_model

EXPERIMENTS = Path(__file__).parent.parent / "experiments"


class Perceptron(nn.Module):
    """Tied to one board size, with no ownership or score, and with dropout."""

    widths: list[int]

    @nn.compact
    def __call__(self, planes, train):
        hidden = planes.reshape(len(planes), -1)
        for width in self.widths:
            hidden = nn.Dropout(0.1, deterministic=not train)(nn.relu(nn.Dense(width)(hidden)))
        return zero.Prediction(nn.Dense(10)(hidden), nn.Dense(1)(hidden)[:, 0])


def test_a_network_of_ones_own_trains_exports_and_loads(tmp_path):
    config = TINY.replace(iterations=2, search={"algorithm": "puct"})
    trained = zero.train_model(config, tmp_path / "run", network=Perceptron([8]))
    assert "ownership_loss" not in metrics(tmp_path / "run")[-1]
    export_model(tmp_path / "run", tmp_path / "model")
    loaded = zero.load_model(tmp_path / "model", network=Perceptron([8]))
    untrained = zero.load_model(tmp_path / "run/models/000000.npz", network=Perceptron([8]))
    states = jax.vmap(Go(3).init, axis_size=1)()
    assert loaded.predict(states).value == trained.predict(states).value
    assert loaded.predict(states).value != untrained.predict(states).value
    for mistake, cause in [
        (lambda: zero.load_model(tmp_path / "run"), "custom network Perceptron"),
        (lambda: zero.load_model(tmp_path / "run", network=Perceptron([9])), "don't fit"),
        (lambda: zero.play_match(loaded, "random", size=4), "4x4"),
        (lambda: zero.train_model(config, tmp_path / "run"), "Perceptron, not the built-in"),
    ]:
        with pytest.raises(zero.ZeroError, match=cause):
            mistake()


def test_wrong_outputs_are_named_before_a_run_is_made(tmp_path):
    with pytest.raises(zero.ZeroError, match=r"policy_logits must be \(2, 17\), not \(2, 10\)"):
        zero.train_model(TINY.replace(size=4), tmp_path / "run", network=Perceptron([8]))
    assert not list(tmp_path.iterdir())


def test_a_name_in_the_place_of_a_config_or_a_model_is_explained(tmp_path):
    with pytest.raises(zero.ZeroError, match=r"zero\.preset\(\), and 'smoke'"):
        zero.train_model("smoke", tmp_path)
    with pytest.raises(zero.ZeroError, match="no model or run directory"):
        zero.search_positions(tmp_path / "absent", jax.vmap(Go(3).init, axis_size=1)())


def test_changing_a_preset():
    config = zero.preset("cpu", seed=np.int64(3), search={"simulations": 64})
    assert (config.size, config.minutes, config.search.simulations) == (9, 60, 64)
    assert type(config.seed) is int
    assert config.replace(search={"root_moves": 4}).search.simulations == 64
    assert config.replace(iterations=5).minutes is None
    assert zero.preset("cpu").search.simulations == 16


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("gpu", {}, "choose from smoke"),
        ("cpu", {"search": {"simulation": 1}}, "search.simulation is not.*mean simulations"),
        ("cpu", {"search": 16}, "search must be a dict"),
        ("cpu", {"size": 9.5}, "size must be a whole number"),
        ("cpu", {"size": None}, "size must be a whole number"),
    ],
)
def test_a_bad_change_is_named(name, changes, cause):
    with pytest.raises(zero.ZeroError, match=cause):
        zero.preset(name, **changes)


def test_every_public_name_exists_but_the_rules_load_without_them():
    assert all(callable(getattr(zero, name)) for name in zero.__all__)
    check = "import sys, zero.go; sys.exit('mctx' in sys.modules or 'orbax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("script", ["own_network.py", "gumbel_or_puct.py"])
def test_experiments_run(script, tmp_path, capsys):
    runpy.run_path(EXPERIMENTS / script)["main"](TINY.replace(iterations=1), tmp_path, games=2)
    assert "of 2 against random" in capsys.readouterr().out


@pytest.fixture
def experiment(monkeypatch):
    """Loads a script that imports its neighbours."""
    monkeypatch.syspath_prepend(EXPERIMENTS)
    return lambda name: runpy.run_path(EXPERIMENTS / name)


@pytest.mark.parametrize(
    ("elo", "teraflops"), [(-5, 1), (50, 2), (100, 4), (200, 32), (301, math.inf)]
)
def test_a_curve_is_read_between_its_points(experiment, elo, teraflops):
    curve = [(1, 0), (4, 100), (16, 100), (64, 300)]
    rated = [(spent, SimpleNamespace(elo=rating)) for spent, rating in curve]
    assert experiment("curves.py")["teraflops_to_reach"](elo, rated) == pytest.approx(teraflops)


def test_a_run_is_rated_beside_outside_players(experiment, tmp_path, capsys):
    zero.train_model(TINY.replace(iterations=2, model_interval=1), tmp_path / "run")
    outsider = {"Passer": Fake(tmp_path, "none").player}
    experiment("strength.py")["main"](tmp_path / "run", tmp_path, 2, outsider, deep=2)
    table = capsys.readouterr().out.partition("95% interval\n")[2].splitlines()
    rows = [row for row in table if "forfeited" not in row]
    assert len(rows) == 5
    assert rows[-1].split()[:3] == ["Passer", "8", "+0"]
    assert ">Passer</text>" in (tmp_path / "strength.svg").read_text()


def test_the_ablation_rates_recipes_at_equal_compute(experiment, tmp_path, capsys):
    script = experiment("ablation.py")
    assert all(TINY.replace(**changes) for changes in script["RECIPES"].values())
    config = TINY.replace(teraflops=6e-4, model_interval=1)
    script["main"](config, tmp_path, games=2, names=["default", "pgx"])
    *table, verdict = capsys.readouterr().out.partition("95% interval\n")[2].splitlines()
    assert {row.split()[0] for row in table} == {"default", "pgx"}
    assert "pgx's last Elo" in verdict
    for name in ("default", "pgx"):
        assert f">{name}</text>" in (tmp_path / "ablation.svg").read_text()
        *_, before, last = metrics(tmp_path / name)
        assert before["teraflops"] < 6e-4 <= last["teraflops"]
