"""A run that takes on a second board, grows its network and changes its batch."""

import base64
import collections
import re

import pytest
from sgfmill import sgf

import zero
from tests.runs import TINY, contents, metrics
from zero import networks
from zero.cli.main import main
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.config import TrainConfig
from zero.web.report import report

LATER = "selfplay.sizes=3,3,4 network.channels=12 learner.batch_size=16 replay.positions=800"
GROWING = TINY.replace(schedule=[f"2.5e-4 {LATER}"], iterations=9)


@pytest.fixture(scope="module")
def grown_run(tmp_path_factory):
    zero.train_model(GROWING, run_dir := tmp_path_factory.mktemp("grown"))
    return run_dir


def test_larger_boards_have_fewer_games_and_longer_openings():
    boards = [TrainConfig().on_board(size) for size in (9, 13, 19)]
    assert [each.selfplay.games for each in boards] == [64, 32, 16]
    assert [each.search.opening_moves for each in boards] == [8, 17, 36]
    assert boards[0] == TrainConfig()


def test_no_board_has_a_larger_window_than_the_runs_own():
    config = TrainConfig(size=13).replace(replay={"positions": 1000})
    assert [config.on_board(size).replay.positions for size in (9, 13, 19)] == [1000, 1000, 500]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"schedule": ["9 learner.batch_size=30"]}, "at 9 teraflops, learner.batch_size is 30"),
        ({"selfplay": {"sizes": [3, 9]}}, "on 9x9, selfplay.games is 2, which 4 devices"),
        (
            {"selfplay": {"sizes": [4]}, "network": {"architecture": "dual-res", "counts": False}},
            "weights fit only one board",
        ),
    ],
)
def test_what_would_fail_later_is_refused_before_a_run_is_made(changes, cause, tmp_path):
    with pytest.raises(zero.ZeroError, match=cause):
        zero.train_model(TINY.replace(**changes), tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_work_on_each_board_is_counted(grown_run, trained_run):
    lines = metrics(grown_run)
    first = [line for line in lines if line["stage"] == 1]
    assert 1 < len(first) < 5
    assert first == metrics(trained_run)[: len(first)]
    before, last = first[-1], lines[-1]
    steps = last["steps"] - before["steps"]
    assert steps == pytest.approx(3 * (last["positions"] - before["positions"]) / 16, abs=20)
    # A cycle is two rounds of 16 games on 3x3 and one of 8 on 4x4, with 40 evaluations a game.
    cycles = len(RunDirectory(grown_run).other_replay(4).numbers())
    assert last["evaluations"] - before["evaluations"] == cycles * 40 * (2 * 16 + 8)
    small, large = map(networks.build(TINY.network.replace(channels=12)).flops, (3, 4))
    learning = 1e12 * (last["teraflops"] - before["teraflops"]) - cycles * 40 * (
        32 * small + 8 * large
    )
    assert small < learning / (3 * 16 * steps) < large
    assert last["4x4/policy_entropy"] > last["policy_entropy"] > last["3x3/policy_entropy"]
    sizes = {
        sgf.Sgf_game.from_bytes(each).get_size() for each in contents(grown_run / "games").values()
    }
    assert sizes == {3, 4}
    assert zero.load_model(grown_run).network.config.channels == 12


@pytest.mark.slow
def test_it_resumes_exactly_before_and_after_it_has_grown(grown_run, tmp_path):
    before = sum(line["stage"] == 1 for line in metrics(grown_run))
    for iterations in (before, before + 1, 9):
        zero.train_model(GROWING.replace(iterations=iterations), tmp_path)
    assert metrics(tmp_path) == metrics(grown_run)
    assert contents(tmp_path / "models").items() >= contents(grown_run / "models").items()
    assert contents(tmp_path)["ratings.json"] == contents(grown_run)["ratings.json"]


@pytest.mark.slow
def test_a_board_that_is_left_out_keeps_its_games_for_later(grown_run, tmp_path, capsys):
    run = RunDirectory(tmp_path / "branch")
    command = f"train --run-dir {run.path} --branch-from {grown_run} --iterations".split()
    rounds = RunDirectory(grown_run).other_replay(4).numbers()
    assert main([*command, "12", "--selfplay.sizes", "3"]) == 0
    assert "Stage 3: selfplay.sizes=3\n" in capsys.readouterr().out
    assert run.other_replay(4).numbers() == rounds
    assert main([*command, "15", "--selfplay.sizes", "3,3,4"]) == 0
    assert run.other_replay(4).numbers()[-1] > rounds[-1]
    # Had its games begun afresh, those that were in progress would be skipped as broken.
    summary = zero.make_dataset(run.path, tmp_path / "data")
    assert summary.sizes.keys() == {3, 4}
    skipped = (tmp_path / "data/skipped.tsv").read_text().splitlines()
    causes = collections.Counter(line.split("\t")[1] for line in skipped if "4x4" in line)
    assert causes["began before the stored rounds"] == 0


@pytest.mark.slow
def test_the_report_names_the_stage_and_marks_it_in_the_charts(grown_run, trained_run):
    def dotted_lines(page):
        chart = base64.b64decode(re.search(r"base64,([^\"]+)", page)[1]).decode()
        return chart.count("stroke-dasharray")

    grown, plain = report([str(grown_run)]), report([str(trained_run)])
    assert "Stage 2, from 0.00025 teraflops: selfplay.sizes=3,3,4, network.channels=12" in grown
    assert (dotted_lines(grown), dotted_lines(plain)) == (1, 0)
