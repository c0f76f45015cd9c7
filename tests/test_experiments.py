"""Each experiment, whole, on a 3x3 board."""

import csv
import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import zero
from tests.arena.fakes import Fake
from tests.runs import TINY, TINY_PAPER, contents, metrics

EXPERIMENTS = Path(__file__).parent.parent / "experiments"
TINY_SUPERVISED = {
    "iterations": 2,
    "steps": 2,
    "tested": 0,
    "model_interval": 1,
    "network": TINY_PAPER.network,
    "learner": {"batch_size": 32},
}


@pytest.fixture
def experiment(monkeypatch):
    """Loads a script that imports its neighbours."""
    monkeypatch.syspath_prepend(EXPERIMENTS)
    return lambda name: SimpleNamespace(**runpy.run_path(EXPERIMENTS / f"{name}.py"))


@pytest.fixture(scope="module")
def experts(trained_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experts") / "data"
    zero.make_dataset(trained_run, folder, held_out=0.3)
    return folder


def published(out):
    """The series, x and value of each point, all of which the figure must name."""
    with (out / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    figure = (out / "figure.svg").read_text()
    for row in rows:
        assert float(row["low"]) <= float(row["value"]) <= float(row["high"])
        assert f">{row['series']}</text>" in figure
    return [(row["series"], row["x"], float(row["value"])) for row in rows]


def test_a_network_of_ones_own(experiment, tmp_path, capsys):
    experiment("own_network").main(TINY.replace(iterations=1), tmp_path, games=2)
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


def test_gumbel_or_puct(experiment, tmp_path):
    experiment("gumbel_or_puct").main(TINY.replace(iterations=1), [4], 2, 2, tmp_path)
    puct, gumbel = published(tmp_path)
    assert (puct[:2], gumbel) == (("puct", "4"), ("gumbel", "4", 0))


def test_strength_against_simulations(experiment, paper_run, tmp_path):
    experiment("simulations").main(paper_run, [1, 2], 2, tmp_path)
    assert [point[1] for point in published(tmp_path)] == ["1", "2"]


def test_figure_3(experiment, experts, tmp_path):
    supervised = zero.supervised_preset("paper-small", experts, **TINY_SUPERVISED)
    experiment("figure_3").main(TINY_PAPER.replace(iterations=1), supervised, tmp_path, 2, 2)
    assert [point[0] for point in published(tmp_path)] == ["self-play"] * 3 + ["supervised"] * 6


def test_the_experts_games_are_imported_once(experiment, tmp_path):
    (record := tmp_path / "one.sgf").write_text("(;SZ[3];B[bb])")
    made = experiment("figure_3").expert_games(record, tmp_path)
    record.unlink()
    assert experiment("figure_3").expert_games(record, tmp_path) == made
    assert (made / "3x3-moves.bin").read_bytes() == b"\4\0"


def test_figure_4_resumes_with_the_same_budgets_and_games(experiment, experts, tmp_path):
    script = experiment("figure_4")
    played = TINY_PAPER.replace(iterations=2)
    scale = script.Scale(played, "paper-small", TINY_SUPERVISED, {"res": 1, "conv": 0}, 2, 2)
    outcomes = []
    for _ in range(2):
        script.main(scale, experts, tmp_path)
        outcomes.append((published(tmp_path), contents(tmp_path / "games")))
    assert outcomes[0] == outcomes[1]
    assert [point[1] for point in outcomes[0][0][::3]] == list(script.ARCHITECTURES)


@pytest.mark.parametrize(
    ("name", "arguments", "series", "points"),
    [
        ("components", (2, 4, ["r"]), {"2016"}, 2),
        ("winners", (2, 4), {"uniform rollouts", "learned rollouts", "value network"}, 21),
        ("value_data", (1,), {"trained on", "held out"}, 6),
        ("prior", ({4: 2},), {"reinforced"}, 1),
        ("moves_ahead", (2,), {"policy"}, 4),
    ],
)
def test_an_experiment_of_2016(name, arguments, series, points, experiment, alphago_run, tmp_path):
    script = experiment(f"alphago_{name}")
    script.main.__globals__["equal_time"] = lambda models, budget, out: [budget] * len(models)
    script.main(alphago_run, tmp_path, *arguments)
    assert {point[0] for point in published(tmp_path)} == series
    assert len(published(tmp_path)) == points


def test_2016_against_zero_at_equal_compute(experiment, alphago_run, tmp_path):
    experiment("alphago_or_zero").main(alphago_run, TINY, tmp_path, 2, 4)
    ((_, spent, _),) = published(tmp_path)
    trained = [metrics(alphago_run / stage)[-1]["teraflops"] for stage in ("policy", "value")]
    assert sum(trained) < float(spent) <= metrics(tmp_path / "zero")[-1]["teraflops"]
