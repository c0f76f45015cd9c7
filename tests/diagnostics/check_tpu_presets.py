"""`make check-tpu`: the presets, by the real TPU compiler. It takes about a quarter of an hour."""

import itertools
import json
import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("preset", "tpu"),
    [
        *itertools.product(["tpu-9x9", "tpu-19x19"], ["v5e-8", "v6e-8", "v5e-16"]),
        ("paper-20", "v5e-64"),
        ("paper-40", "v5e-64"),
        ("paper", "v5e-8"),
    ],
)
def test_the_preset_fits_and_spends_a_v5e_on_the_network(preset, tpu):
    command = [sys.executable, "-m", "zero", "tpu-check", f"--preset={preset}", f"--tpu={tpu}"]
    offline = os.environ | {"TPU_SKIP_MDS_QUERY": "1"}
    report = json.loads(subprocess.check_output([*command, "--json"], env=offline))
    print(preset, report)
    assert report["fits"]
    if tpu in ("v5e-8", "v5e-64") and preset != "paper":
        assert report["network_share"] >= 0.85
