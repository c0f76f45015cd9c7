"""The second CPU device stands in for an accelerator, in bfloat16 and with planted faults."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from zero.cli.main import main
from zero.diagnostics import smoke
from zero.runtime import devices


def test_the_cpu_alone_is_refused(capsys):
    assert main(["tpu-smoke"]) == 1
    assert "found no TPU or GPU" in capsys.readouterr().err


@pytest.mark.slow
def test_bfloat16_passes_and_each_kind_of_fault_is_named(monkeypatch, capsys):
    stand_in, results, run_on = jax.devices()[1], {}, smoke._run_on

    def run_once(device, function, setting, *arrays):
        with monkeypatch.context() as patch:
            key = function, setting, device is stand_in and function is smoke._predict
            if key[-1]:
                patch.setattr(devices, "compute_dtype", lambda: jnp.bfloat16)
            if key not in results:
                results[key] = run_on(device, function, setting, *arrays)
        return jax.tree.map(lambda x: np.roll(x, slip * (device is stand_in), 0), results[key])

    monkeypatch.setattr(smoke, "accelerator", lambda: stand_in)
    monkeypatch.setattr(smoke, "_run_on", run_once)
    slip = 0
    assert main(["tpu-smoke"]) == 0
    output = capsys.readouterr().out
    assert output.count("\nok ") == 6
    assert "1 to 4 make 10" in output
    assert "0.00% of the policy" not in output

    slip = 1  # Each game gets its neighbour's result.
    assert main(["tpu-smoke"]) == 1
    output, errors = capsys.readouterr()
    assert output.count("\nFAILED ") == 5
    assert "disagree: Rules, 19x19; Rules, 9x9; Gumbel search" in errors
