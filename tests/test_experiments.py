"""Each experiment, whole, on a 3x3 board."""

import csv
import json
import math
import re
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import zero
from tests.arena.fakes import Fake
from tests.boards import action, line_of
from tests.runs import TINY, TINY_PAPER, contents, metrics, start
from zero import networks
from zero.cli.main import main
from zero.engine.count import Count
from zero.go import BLACK
from zero.selfplay.suitability import require_suitable
from zero.settings import differences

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


@pytest.mark.slow
def test_a_network_of_ones_own_learns_its_head_and_plays(experiment, tmp_path, capsys):
    experiment("own_network").main(TINY.replace(iterations=12, rating_share=0), tmp_path, games=16)
    assert int(re.search(r"won (\d+) of 16 against random", capsys.readouterr().out)[1]) >= 13
    first, *_, last = metrics(tmp_path)
    assert last["doomed_loss"] < first["doomed_loss"] * 0.75

    code = f"--network={EXPERIMENTS}/own_network.py:network"
    assert main(["match", "random", str(tmp_path), code, "--games=16", f"--out={tmp_path}/m"]) == 0
    assert int(re.search(r"lost (\d+)", capsys.readouterr().out)[1]) >= 13
    with start(
        "gtp", f"--model={tmp_path}", code, "--simulations=64", stdin=subprocess.PIPE
    ) as gtp:
        answers = gtp.communicate("boardsize 3\nkomi 2.5\ngenmove b\n", timeout=300)[0]
    assert re.fullmatch(r"=\s+=\s+= [A-C][1-3]\s+", answers)


@pytest.mark.slow
def test_a_solved_board(experiment, tmp_path, capsys):
    """On 3x3, Black takes the whole board by starting in the centre."""
    experiment("solved_5x5").main(TINY.replace(iterations=30), tmp_path, 4, ["random"])
    output = capsys.readouterr().out
    assert "first move: row 2, column 2; value +" in output
    assert "won 2 of 2 against random" in output


@pytest.mark.slow
def test_an_ablation_with_seeds_ends_in_a_difference_and_its_interval(experiment, tmp_path, capsys):
    config = TINY.replace(teraflops=1e-4)
    experiment("ablation").with_seeds(config, tmp_path, 4, ["default", "mctx-values"], seeds=2)
    means = {x: value for series, x, value in published(tmp_path) if series == "Mean"}
    line = re.search(
        r"mctx-values against default: (\S+) Elo \((\S+) to (\S+)\)", capsys.readouterr().out
    )
    lead, low, high = map(float, line.groups())
    assert means["default"] == 0 and low <= lead == round(means["mctx-values"]) <= high
    assert metrics(tmp_path / "default/seed-0") != metrics(tmp_path / "default/seed-1")


@pytest.mark.slow
def test_three_teachers_get_equal_compute(experiment, experts, trained_run, tmp_path, capsys):
    small = {"network": {"blocks": 1, "channels": 8}, "learner": {"batch_size": 32}}
    teachers = experiment("teachers")
    teachers.main(experts, trained_run, tmp_path, 2e-5, 2, 3, "random", held_out=0.3, **small)
    assert len(re.findall(r"\| \d-\d\n", capsys.readouterr().out)) == 3
    labelling = json.loads((tmp_path / "labelled/dataset.json").read_text())["teacher_teraflops"]
    limits = [
        json.loads((tmp_path / way / "config.json").read_text())["teraflops"]
        for way in ("professionals", "teacher", "self-play")
    ]
    assert 0 < labelling <= 0.4 * 2e-5
    assert limits == pytest.approx([2e-5, 2e-5 - labelling, 2e-5])


def test_the_yardsticks_miss_leaves_the_model_out(experiment):
    found = experiment("yardstick").misses(np.arange(4.0), np.array([0.0, 10.0, 20.0, 100.0]))
    assert found[-1] == pytest.approx(70)


def test_equal_time_gives_a_slower_model_fewer_simulations(experiment, tmp_path, monkeypatch):
    now = [0.0]

    def search(model, states, simulations, algorithm):
        now[0] += model.cost * simulations
        return SimpleNamespace(action=np.zeros(1))

    monkeypatch.setattr(zero, "search_positions", search)
    equal_time = experiment("budgets").equal_time
    equal_time.__globals__["time"] = SimpleNamespace(perf_counter=lambda: now[0])
    models = [SimpleNamespace(size=3, komi=2.5, cost=cost) for cost in (2, 8, 1)]
    assert equal_time(models, 32, tmp_path) == [32, 8, 64]
    assert equal_time(models[::-1], 32, tmp_path) == [32, 8, 64]  # They are kept for a resume.


def test_each_ablation_changes_the_recipe_and_can_be_trained(experiment):
    recipe, recipes = zero.preset("cpu"), experiment("ablation").RECIPES
    for name, changes in recipes.items():
        config = recipe.replace(**changes)
        assert bool(differences(recipe, config)) == (name != "default")
        require_suitable(config, networks.build(config.network))
    assert differences(recipe, recipe.replace(**recipes["used-once"])) == [
        ("learner.reuse", 2, 1),
        ("learner.symmetries", True, False),
    ]


@pytest.mark.parametrize(
    ("elo", "teraflops"), [(-5, 1), (50, 2), (100, 4), (200, 32), (301, math.inf)]
)
def test_a_curve_is_read_between_its_points(experiment, elo, teraflops):
    curve = [(1, 0), (4, 100), (16, 100), (64, 300)]
    rated = [(spent, SimpleNamespace(elo=rating)) for spent, rating in curve]
    assert experiment("curves").teraflops_to_reach(elo, rated) == pytest.approx(teraflops)


@pytest.mark.slow
def test_a_run_is_rated_beside_outside_players(experiment, trained_run, tmp_path):
    outsider = {"Passer": Fake(tmp_path, "none").player}
    experiment("strength").main(trained_run, tmp_path, 2, outsider)
    first, last, shipped, passer = published(tmp_path)
    assert (shipped[0], passer) == ("The shipped model", ("Passer", "", 0))
    spent = [line["teraflops"] for line in metrics(trained_run)]
    assert [float(point[1]) for point in (first, last)] == [spent[2], spent[5]]


@pytest.mark.slow
def test_the_ablation_rates_recipes_at_equal_compute(experiment, tmp_path, capsys):
    script = experiment("ablation")
    config = TINY.replace(teraflops=4e-4, model_interval=1)
    script.main(config, tmp_path, games=2, names=["default", "pgx"])
    assert {point[0] for point in published(tmp_path)} == {"default", "pgx"}
    assert "pgx's last Elo" in capsys.readouterr().out
    for name, budget in {"default": 4e-4, "pgx": 16e-4}.items():
        *_, before, last = metrics(tmp_path / name)
        assert before["teraflops"] < budget <= last["teraflops"]


@pytest.mark.slow
def test_gumbel_or_puct(experiment, tmp_path):
    experiment("gumbel_or_puct").main(TINY.replace(iterations=1), [4], 2, 2, tmp_path)
    puct, gumbel = published(tmp_path)
    assert (puct[:2], gumbel) == (("puct", "4"), ("gumbel", "4", 0))


@pytest.mark.slow
def test_strength_against_simulations(experiment, paper_run, tmp_path):
    experiment("simulations").main(paper_run, [1, 2], 2, tmp_path)
    assert [point[1] for point in published(tmp_path)] == ["1", "2"]


@pytest.mark.slow
def test_figure_3(experiment, experts, tmp_path):
    supervised = zero.supervised_preset("paper-small", experts, **TINY_SUPERVISED)
    experiment("figure_3").main(TINY_PAPER.replace(iterations=1), supervised, tmp_path, 2, 2)
    assert [point[0] for point in published(tmp_path)] == ["self-play"] * 3 + ["supervised"] * 6


@pytest.mark.slow
def test_the_experts_games_are_imported_once(experiment, tmp_path):
    (record := tmp_path / "one.sgf").write_text("(;SZ[3];B[bb])")
    made = experiment("figure_3").expert_games(record, tmp_path)
    record.unlink()
    assert experiment("figure_3").expert_games(record, tmp_path) == made
    assert (made / "3x3-moves.bin").read_bytes() == b"\4\0"


@pytest.mark.slow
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
@pytest.mark.slow
def test_an_experiment_of_2016(name, arguments, series, points, experiment, alphago_run, tmp_path):
    script = experiment(f"alphago_{name}")
    (tmp_path / "simulations.json").write_text("[4]")  # As a resume finds the equal-time budgets.
    script.main(alphago_run, tmp_path, *arguments)
    assert {point[0] for point in published(tmp_path)} == series
    assert len(published(tmp_path)) == points


@pytest.mark.slow
def test_2016_against_zero_at_equal_compute(experiment, alphago_run, tmp_path):
    experiment("alphago_or_zero").main(alphago_run, TINY, tmp_path, 2, 4)
    ((_, spent, _),) = published(tmp_path)
    trained = [metrics(alphago_run / stage)[-1]["teraflops"] for stage in ("policy", "value")]
    assert sum(trained) < float(spent) <= metrics(tmp_path / "zero")[-1]["teraflops"]


def test_judgement_tells_a_filled_eye_from_a_connection(experiment):
    fills_an_eye = experiment("judgement").fills_an_eye
    line = line_of("""
        . X . X O
        X X O O .
        . . . . .
        X . . . .
        . X . . .
    """)
    moves = {"A5": True, "A1": False, "C5": False, "pass": False}
    assert {at: fills_an_eye(line.play(BLACK, action(at, 5))) for at in moves} == moves


@pytest.mark.parametrize(("gap", "is_open"), [("X", False), (".", True)])
def test_judgement_tells_an_open_border_from_dame(gap, is_open, experiment):
    line = line_of(". . X . O . .\n" * 6 + f". . {gap} . O . .")
    count = Count(line, dead=np.zeros((7, 7), bool), ownership=np.zeros((7, 7)))
    assert experiment("judgement").has_open_border(count) == is_open


def test_the_shipped_model_finds_a_professional_opening_open(experiment, tmp_path):
    # AlphaGo against Lee Sedol, game 2.
    points = "pd dp cd qp op oq nq pq cn fq mp qn ic dj po qo cp cq bq co bp bo do bn dq ep dr cm"
    moves = "".join(f";{'BW'[turn % 2]}[{at}]" for turn, at in enumerate(points.split()))
    (record := tmp_path / "opening.sgf").write_text(f"(;SZ[19]KM[7.5]{moves})")
    model = zero.load_model("default")
    ((passes, rates),) = experiment("judgement").reviews(model, [record], 16, ending=0)
    assert passes == [] and len(rates) == 28
    assert min(rates) > 0.1 and max(rates) < 0.9


@pytest.mark.slow
def test_the_shipped_model_ends_a_decided_game_sensibly(experiment):
    games = list(experiment("judgement").endings(zero.load_model("default"), 9, 2, 32))
    assert [[fault for fault in game if game[fault]] for game in games] == [[], []]


def test_the_scaling_fit_finds_the_best_size_of_a_known_law(experiment):
    script, law = experiment("scaling"), (900, 700, 0.4, 2000, 0.6)
    where = np.repeat([2.0, 9, 28], 4), np.tile([20.0, 40, 80, 160], 3)
    found = script.fit(*where, script.elo_of(where, *law))
    sizes = np.geomspace(1, 1000, 3000)
    by_trial = sizes[script.elo_of((sizes, 1000), *law).argmax()]
    assert script.best_megaflops(1000, *found) == pytest.approx(by_trial, rel=0.01)
