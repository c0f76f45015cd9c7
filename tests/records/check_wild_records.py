"""Real files, which are not part of the project. Pytest runs this only when given its path."""

import json
import re
from pathlib import Path

import pytest
from sgfmill import boards, sgf

from zero.cli.main import main

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "sgf-wild"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def first_illegal_move(path):
    """The number of the first suicide or immediate ko recapture, by sgfmill's rules."""
    game = sgf.Sgf_game.from_bytes(path.read_bytes())
    board, ko = boards.Board(game.get_size()), None
    board.apply_setup(*game.get_root().get_setup_stones())
    for number, node in enumerate(game.get_main_sequence()[1:], 1):
        colour, point = node.get_move()
        if point == ko:
            return number
        ko = board.play(*point, colour)
        if board.get(*point) is None:
            return number


@pytest.mark.parametrize("name", EXPECTED)
def test_wild_record(name, capsys):
    expected = EXPECTED[name]
    status = main(["show", str(FOLDER / name), "--json"])
    output, errors = capsys.readouterr()
    if "refuse" in expected:
        assert status == 1
        assert expected["refuse"] in errors
    elif "note" in expected:
        assert re.findall(r"move (\d+)", errors) == [str(first_illegal_move(FOLDER / name))]
    else:
        shown = json.loads(output)
        for field, value in expected.items():
            if field in ("black", "white"):
                assert sorted(shown[field]) == sorted(value.split())
            else:
                assert shown[field] == value
