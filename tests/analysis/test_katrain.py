"""KaTrain itself, with no screen. It needs an older chardet than Zero, so it lives apart."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PYTHON = os.environ.get("KATRAIN_PYTHON")
RECORD = "(;SZ[9]KM[6.5]RU[Japanese]HA[2]AB[cc][gg];W[gc];B[cg];W[ee];B[ge];W[ec];B[eg];W[ce])"


@pytest.mark.slow
@pytest.mark.skipif(not PYTHON, reason="needs KaTrain: see docs/development.md")
def test_katrain_analyses_a_game_and_plays_its_ranked_opponent(tmp_path):
    asking = [sys.executable, "-m", "zero", "analysis", "--print-command"]
    command = subprocess.check_output(asking, text=True).strip()
    quiet = {"KIVY_HOME": str(tmp_path), "KIVY_NO_ARGS": "1", "KIVY_NO_CONSOLELOG": "1"}
    driver = [PYTHON, Path(__file__).with_name("drive_katrain.py"), f"exec {command}", RECORD]
    output = subprocess.check_output(driver, env=os.environ | quiet, cwd=tmp_path, timeout=600)
    found = json.loads(output.splitlines()[-1])
    assert found["errors"] == []
    assert found["owners"] == [81] * 8 and None not in found["lost"]
    assert min(found["scores"]) > 0  # Black has two stones more.
    assert len(set(found["played"]) - {"pass"}) == 6
