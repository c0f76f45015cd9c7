import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import zero
from tests.boards import stack
from tests.runs import metrics
from tests.test_stored_formats import SAMPLES
from zero.cli.main import main
from zero.go import Go
from zero.web import report, watching


def test_a_report_is_one_file_in_the_run(trained_run, tmp_path):
    run = shutil.copytree(trained_run, tmp_path / "<b>$_run")
    assert main(["report", str(run)]) == 0
    page = (run / "report.html").read_text()
    assert {"Elo", "Loss", "Evaluations a second", "Game length"} < set(
        re.findall("<h3>(.*)</h3>", page)
    )
    assert f"{metrics(run)[-1]['games']} games" in page
    assert "&lt;b&gt;$_run" in page and "<b>$" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_the_openings_are_the_networks_own(trained_run):
    *_, last = report._openings(report._Run.read(str(trained_run), "red", None))
    seen = zero.load_model(trained_run).predict(stack([Go(3, 2.5).init()]))
    odds = np.exp(seen.policy_logits[0])
    np.testing.assert_allclose(last["policy"], odds / odds.sum(), atol=1e-3)
    assert last["black_win_rate"] == pytest.approx((1 + float(seen.value[0])) / 2, abs=1e-3)


@pytest.mark.slow
def test_runs_of_any_kind_overlay_and_their_differences_stand_out(trained_run, alphago_run):
    page = report.report([trained_run, SAMPLES / "run-v1", alphago_run])
    assert "Held-out accuracy" in page and "Wins against the pool" in page
    *_, last = report._openings(report._Run.read(str(alphago_run / "policy"), "red", None))
    assert last["black_win_rate"] is None
    assert '<tr class="differs"><td>size</td>' in page
    assert "<tr><td>seed</td>" in page


def test_a_run_is_reported_from_its_first_whole_line(trained_run, tmp_path):
    run = shutil.copytree(trained_run, tmp_path / "run")
    first, second, *_ = (run / "metrics.jsonl").read_text().splitlines(keepends=True)
    (run / "metrics.jsonl").write_text(first + second[:20])
    (run / "ratings.json").unlink()
    assert re.search("1 iterations in.*no Elo curve", report.report([run]), re.DOTALL)
    (run / "metrics.jsonl").write_text(first[:20])
    for path, cause in [(tmp_path, "not a run directory"), (run, "yet to finish an iteration")]:
        with pytest.raises(zero.ZeroError, match=cause):
            report.report([path])


@pytest.mark.parametrize("count", [1, 2, 7, 8, 9, 500])
def test_the_models_shown_run_from_the_first_trained_to_the_last(count):
    models = SimpleNamespace(numbers=lambda: list(range(count)))
    shown = watching.early_to_late(SimpleNamespace(models=models))
    assert (shown[0], shown[-1], len(set(shown))) == (
        min(1, count - 1),
        count - 1,
        np.clip(count - 1, 1, 6),
    )
