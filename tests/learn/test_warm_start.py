import shutil
import subprocess
import sys

import jax
import numpy as np
import pytest

import zero
from tests.runs import TINY, metrics
from zero.cli.main import main
from zero.go import Go


def test_a_run_starts_as_its_source_plays_on_a_larger_board_with_more_blocks(
    trained_run, tmp_path, capsys
):
    source, run = tmp_path / "source.npz", tmp_path / "run"
    shutil.copy(trained_run / "models/000006.npz", source)
    command = f"train --preset smoke --run-dir {run} --init-from {source} --size 4"
    command += " --network.blocks 2 --search.simulations 2 --selfplay.games 8 --iterations"
    assert main([*command.split(), "0"]) == 0
    assert "2 blocks of 8 channels" in capsys.readouterr().out
    states = jax.vmap(lambda point: Go(4).step(Go(4).init(), point))(np.arange(5))
    old, new = zero.load_model(source), zero.load_model(run)
    assert (new.size, new.network.config.blocks, new.network.config.channels) == (4, 2, 8)
    assert np.ptp(old.predict(states).value) > 1e-4
    for outputs in zip(
        *(jax.tree.leaves(each.predict(states)) for each in (old, new)), strict=True
    ):
        np.testing.assert_allclose(*outputs, atol=1e-5)


def test_a_resume_no_longer_needs_the_source(trained_run, tmp_path):
    source = shutil.copy(trained_run / "models/000006.npz", tmp_path / "source.npz")
    zero.train_model(TINY.replace(init_from=source, iterations=0), tmp_path / "run")
    source.unlink()
    zero.train_model(TINY.replace(init_from=source, iterations=1), tmp_path / "run")
    assert len(metrics(tmp_path / "run")) == 1


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"channels": 4}, "channels is 8 there, not 4"),
        ({"blocks": 0}, "blocks is 1 there, not 0"),
    ],
)
def test_a_source_that_does_not_fit_is_refused_before_a_run_is_made(
    trained_run, tmp_path, network, cause
):
    with pytest.raises(zero.ZeroError, match=cause):
        zero.train_model(TINY.replace(init_from=trained_run, network=network), tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_the_command_reads_its_source_before_jax_has_fixed_its_devices():
    program = """
import jax
import zero.training
from zero.cli.main import main

def count_devices(config, run_dir, own_code):
    jax.config.update("jax_num_cpu_devices", 3)
    print(config.network.channels, jax.device_count())

zero.training.train_with = count_devices
main("train --preset tpu-9x9 --run-dir absent --init-from default".split())
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("32 3\n", "")


def test_a_missing_source_is_named(tmp_path, capsys):
    assert main(["train", "--run-dir", str(tmp_path / "run"), "--init-from", "absent.npz"]) == 1
    assert "no model or run directory at absent.npz" in capsys.readouterr().err
