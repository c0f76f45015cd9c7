"""What `zero match` and `zero rate` show while they work."""

import json
import sys

import pytest

from tests.arena.fakes import Fake
from zero.cli.main import main
from zero.engine.player import RandomPlayer


@pytest.fixture
def command(tmp_path):
    players = ["random", Fake(tmp_path, "well-behaved").player]
    return [*players, "--size=3", "--games=2", "--json", f"--out={tmp_path / 'out'}"]


@pytest.mark.parametrize(
    ("name", "label"), [("match", "games"), ("rate", "games of pairing 1 of at least 1")]
)
def test_a_terminal_is_told_of_each_wait_before_it(name, label, command, capsys, monkeypatch):
    before_each_move, choose = [], RandomPlayer.choose

    def spy(player, turn):
        before_each_move.append(capsys.readouterr().err)
        return choose(player, turn)

    monkeypatch.setattr(RandomPlayer, "choose", spy)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for variable, value in {"TERM": "xterm", "COLUMNS": "80", "NO_COLOR": "1"}.items():
        monkeypatch.setenv(variable, value)
    assert main([name, *command]) == 0
    output, last_shown = capsys.readouterr()
    assert "players started" in before_each_move[0]
    assert f"{label}: compiling" in before_each_move[0]
    assert f"2/2 {label}" in last_shown
    assert "out" in json.loads(output)


@pytest.mark.parametrize("name", ["match", "rate"])
def test_a_pipe_gets_only_the_result(name, command, capsys):
    assert main([name, *command]) == 0
    output, errors = capsys.readouterr()
    assert ("out" in json.loads(output), errors) == (True, "")
