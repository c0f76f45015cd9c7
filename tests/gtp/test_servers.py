"""Whole games, by stand-ins that send what gtp2ogs, CGOS's client and GoGui send.

GNU Go is the opponent and the referee. `experiments/benchmarks/servers.py` times the same games.
"""

import subprocess
import sys
import time

import pytest

from tests.gnugo import needs_gnugo
from tests.gtp import controllers
from tests.gtp.test_guis import running
from tests.gtp.test_server import ask
from zero.engine import clock
from zero.gtp import server


@pytest.mark.slow
@needs_gnugo
@pytest.mark.parametrize("controller", [controllers.Ogs, controllers.Cgos, controllers.GoGui])
def test_a_game_ends_with_the_count_that_the_server_makes(controller):
    with running("--simulations", 32, "--seed", 0, "--resign", 0) as zero:
        game = controller(zero).play()
    assert game.zeros_result == game.servers_result


def test_setting_a_clock_waits_for_no_compiling(monkeypatch):
    def refuse(self, size):
        raise AssertionError("this thread must answer at once")

    monkeypatch.setattr(server.Engine, "prepare", refuse)
    assert ask("time_settings 0 10 1", "boardsize 9", "clear_board") == ["="] * 3


def test_the_wait_before_a_search_is_charged_to_the_clock(monkeypatch):
    seconds_left = []

    def choose(self, line, colour, komi, *, deadline, **rest):
        seconds_left.append(deadline - time.monotonic())

    monkeypatch.setattr(server.Engine, "prepare", lambda self, size: time.sleep(1))
    monkeypatch.setattr(server.Engine, "choose", choose)
    ask("kgs-time_settings byoyomi 0 10 1", "time_left black 10 1", "genmove black")
    assert seconds_left[0] <= clock.Clock(clock.TimeControl(0, 10)).allowance(81) - 1


def test_the_printed_command_works_from_another_folder(tmp_path):
    (folder := tmp_path / "my models").mkdir()
    zero = [sys.executable, "-m", "zero"]
    subprocess.run([*zero, "export", "default", "--out", "m.npz"], cwd=folder, check=True)
    asking = [*zero, "gtp", "--model", "m.npz", "--level", "2", "--print-command"]
    command = subprocess.check_output(asking, cwd=folder, text=True)
    assert "--level 2" in command and "--print-command" not in command
    assert subprocess.check_output(command, shell=True, cwd="/", input=b"name\n") == b"= Zero\n\n"
