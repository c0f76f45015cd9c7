import json
import os

import jax
import pytest

import zero
from tests.runs import TINY, TINY_FLAGS, metrics
from zero.cli.main import main
from zero.diagnostics import estimate, smoke


@pytest.mark.slow
def test_every_step_runs_on_virtual_devices_and_is_in_the_file(monkeypatch, tmp_path, capsys):
    """`test_smoke.py` has the whole comparison, so one finding stands for it here."""
    monkeypatch.setattr(smoke, "accelerator", lambda: jax.devices()[1])
    monkeypatch.setattr(smoke, "findings", lambda device: [smoke._collective()])
    out = tmp_path / "proof.json"
    asked = ["prove", "--preset", "smoke", *TINY_FLAGS[1:], "--minutes", "60", "--out", str(out)]
    assert main([*asked, "--trial-minutes", "0.01"]) == 0
    found, said = json.loads(out.read_text()), capsys.readouterr().out
    assert all(f"Step {step} of 4" in said for step in range(1, 5))
    assert (found["machine"]["devices"], found["comparison"][0]["is_good"]) == ("4 x cpu", True)
    assert found["speed"]["times_pgx"] > 0 and round(found["estimate"]["run_seconds"]) == 3600
    assert found["simulations_a_second_by_games"].keys() == {"4", "16", "32"}
    assert found["training"]["last"]["games"] > 0
    assert os.sep not in json.dumps(found)


def test_the_cpu_alone_is_refused_and_no_file_is_written(tmp_path, capsys):
    assert main(["prove", "--out", str(tmp_path / "proof.json")]) == 1
    assert "found no TPU or GPU" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_the_estimate_of_an_iteration_is_what_a_run_counts(trained_run):
    last = metrics(trained_run)[-1]
    rounds = last["evaluations"] / (16 * 8 * 5)
    # The games that are still going have been played, but not yet learned from.
    assert rounds * estimate.iteration_teraflops(TINY) == pytest.approx(last["teraflops"], rel=0.2)


def test_a_run_ends_at_its_nearest_limit_and_its_stages_count(capsys):
    config = zero.preset("cpu", iterations=10)
    each = estimate.iteration_teraflops(config)
    assert estimate.estimate(config, 2).run_seconds == pytest.approx(10 * each / 2)
    doubled = config.replace(schedule=[f"{3.5 * each} selfplay.sizes=9,9"])
    assert estimate.estimate(doubled, 2).run_teraflops == pytest.approx((4 + 2 * 6) * each)
    assert main(["estimate", "--teraflops-per-second", "0.5", "--minutes", "10", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["run_teraflops"] == 300
