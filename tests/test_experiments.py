"""Each experiment, whole, on a 3x3 board."""

import csv
import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.play.fakes import Fake
from tests.runs import TINY, metrics

EXPERIMENTS = Path(__file__).parent.parent / "experiments"


@pytest.fixture
def experiment(monkeypatch):
    """Loads a script that imports its neighbours."""
    monkeypatch.syspath_prepend(EXPERIMENTS)
    return lambda name: SimpleNamespace(**runpy.run_path(EXPERIMENTS / f"{name}.py"))


def published(out):
    """The series, x and value of each point, all of which the figure must name."""
    with (out / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    figure = (out / "figure.svg").read_text()
    for row in rows:
        assert float(row["low"]) <= float(row["value"]) <= float(row["high"])
        assert f">{row['series']}</text>" in figure
    return [(row["series"], row["x"], float(row["value"])) for row in rows]


@pytest.mark.parametrize("script", ["own_network", "gumbel_or_puct"])
def test_scripts_that_train_and_play(experiment, script, tmp_path, capsys):
    experiment(script).main(TINY.replace(iterations=1), tmp_path, games=2)
    assert "of 2 against random" in capsys.readouterr().out


def test_a_solved_board(experiment, tmp_path, capsys):
    experiment("solved_5x5").main(TINY.replace(iterations=1), tmp_path, 4, ["random"])
    assert "of 2 against random" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("elo", "teraflops"), [(-5, 1), (50, 2), (100, 4), (200, 32), (301, math.inf)]
)
def test_a_curve_is_read_between_its_points(experiment, elo, teraflops):
    curve = [(1, 0), (4, 100), (16, 100), (64, 300)]
    rated = [(spent, SimpleNamespace(elo=rating)) for spent, rating in curve]
    assert experiment("curves").teraflops_to_reach(elo, rated) == pytest.approx(teraflops)


def test_a_run_is_rated_beside_outside_players(experiment, trained_run, tmp_path):
    outsider = {"Passer": Fake(tmp_path, "none").player}
    experiment("strength").main(trained_run, tmp_path, 2, outsider, deep=2)
    random, first, last, shipped, deep, passer = published(tmp_path)
    assert (random[:2], passer) == (("random", ""), ("Passer", "", 0))
    spent = [line["teraflops"] for line in metrics(trained_run)]
    assert [float(point[1]) for point in (first, last)] == [spent[2], spent[5]]
    assert (shipped[0], deep[0]) == ("Shipped, 16 simulations", "Shipped, 2 simulations")


def test_the_ablation_rates_recipes_at_equal_compute(experiment, tmp_path, capsys):
    script = experiment("ablation")
    assert all(TINY.replace(**changes) for changes in script.RECIPES.values())
    config = TINY.replace(teraflops=4e-4, model_interval=1)
    script.main(config, tmp_path, games=2, names=["default", "pgx"])
    assert {point[0] for point in published(tmp_path)} == {"default", "pgx"}
    assert "pgx's last Elo" in capsys.readouterr().out
    for name, budget in {"default": 4e-4, "pgx": 16e-4}.items():
        *_, before, last = metrics(tmp_path / name)
        assert before["teraflops"] < budget <= last["teraflops"]
