"""Real processes, really killed. `make check-kills` kills many more."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.runs import TINY_FLAGS, contents, finish, metrics, names, start, wait_for_line

ITERATIONS = 14


def fake(run_dir, iterations=ITERATIONS):
    return start(run_dir, iterations, module="tests.run.fake")


def self_play(run_dir, iterations=ITERATIONS):
    return start("train", "--run-dir", run_dir, "--iterations", iterations, *TINY_FLAGS)


def assert_same_run(one, other):
    assert metrics(one) == metrics(other)
    assert contents(one).get("ratings.json") == contents(other).get("ratings.json")
    assert contents(one / "games") == contents(other / "games")
    latest = f"models/{ITERATIONS:06}.npz"
    assert (one / latest).read_bytes() == (other / latest).read_bytes()
    assert names(one / "checkpoints")[-1] == f"{ITERATIONS:06}"
    assert not list(one.rglob("*.partial")) + list(one.rglob("*tmp*"))


def run_to_its_end(train, run_dir):
    output = finish(train(run_dir))
    assert "\x1b" not in output
    assert output.count(" left\n") == ITERATIONS
    assert output.startswith("Loading JAX.\n" if train is self_play else "Starting")
    return run_dir


@pytest.fixture(scope="module")
def never_stopped(tmp_path_factory):
    return run_to_its_end(fake, tmp_path_factory.mktemp("never stopped"))


@pytest.mark.parametrize("train", [fake, pytest.param(self_play, marks=pytest.mark.slow)])
def test_sigkill_changes_nothing(train, never_stopped, tmp_path, request):
    if train is self_play:
        never_stopped = run_to_its_end(train, tmp_path / "never stopped")
    chance = random.Random(0)
    kills = request.config.getoption("--kills")
    for first in range(0, kills, 3):
        run_dir = tmp_path / str(first)
        for kill in range(first, min(kills, first + 3)):
            with train(run_dir) as process:
                if kill % 3 == 0:  # while the run is being created
                    while not (run_dir / "lock").exists() and process.poll() is None:
                        time.sleep(0.01)
                    time.sleep(chance.uniform(0, 3 if train is self_play else 0.2))
                else:  # among quick iterations, where most of the time goes on saving
                    wait_for_line(process, "iteration")
                    time.sleep(chance.uniform(0, 0.3))
                process.kill()
        finish(train(run_dir))
        assert_same_run(run_dir, never_stopped)


def test_ctrl_c_and_sigterm_save_and_exit(never_stopped, tmp_path):
    for number in (signal.SIGINT, signal.SIGTERM):
        with fake(tmp_path, iterations=1000) as process:
            wait_for_line(process, "iteration")
            process.send_signal(number)
            process.send_signal(number)
            output, errors = process.communicate(timeout=300)
        assert (process.returncode, errors) == (128 + number, "")
        done = len(metrics(tmp_path))
        assert f"Iteration {done} is saved" in output
        assert names(tmp_path / "checkpoints")[-1] == f"{done:06}"
    # Resuming needs only the directory.
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"iterations": ITERATIONS}))
    finish(start(tmp_path, module="tests.run.fake"))
    assert metrics(tmp_path)[:ITERATIONS] == metrics(never_stopped)


def test_a_checkpoint_that_cannot_be_written_loses_no_earlier_one(never_stopped, tmp_path):
    """A limit on file size, from the moment that Orbax starts, makes its writes fail."""
    run_dir = shutil.copytree(never_stopped, tmp_path / "run")
    script = f"""
import resource, sys
from tests.run.fake import main
from zero.runtime.checkpoints import Checkpoints
save = Checkpoints.save
def save_and_fail(*arguments):
    resource.setrlimit({resource.RLIMIT_FSIZE}, (1000, 1000))
    save(*arguments)
Checkpoints.save = save_and_fail
main(sys.argv[1], 20)
"""
    ran = subprocess.run([sys.executable, "-c", script, run_dir], capture_output=True, text=True)
    assert ran.returncode == 1
    assert f"zero: can't write to {run_dir}/checkpoints: File too large" in ran.stderr
    assert (
        contents(never_stopped / "checkpoints").items() <= contents(run_dir / "checkpoints").items()
    )
    finish(fake(run_dir))
    assert_same_run(run_dir, never_stopped)
