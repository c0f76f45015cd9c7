"""Textbook shapes, whose status every book on life and death gives."""

import numpy as np
import pytest

from tests.boards import line_of
from tests.engine.engines import engine
from zero.engine.count import count
from zero.go import BLACK, WHITE
from zero.go.line import Line


def enclosed(inside):
    """White's group on the top side, with these points inside it, and Black all around."""
    shape = np.array([[{"X": 1, ".": 0, "O": -1}[p] for p in row] for row in inside.split("/")])
    rows, columns = shape.shape
    board = np.ones((9, 9), int)
    board[: rows + 1, : columns + 2] = -1
    board[:rows, 1 : columns + 1] = shape
    board[8, [1, 3, 5]] = 0  # Black's eyes
    return board


SHAPES = {
    "a straight three, with the middle taken": (".X.", "dead"),
    "a square four": ("../..", "dead"),
    "a pyramid four, with the middle taken": (".X./O.O", "dead"),
    "a bulky five, with the vital point taken": (".X./..O", "dead"),
    "a bulky five, nearly filled": ("XX./X.O", "dead"),
    "a crossed five, with the middle taken": ("O.O/.X./O.O", "dead"),
    "a rabbity six, with the vital point taken": ("O.O/.X./..O", "dead"),
    "a straight four": ("....", "alive"),
    "a straight four, with a stone at its end": ("X...", "alive"),
    "a rectangular six": (".../...", "alive"),
    "three stones in a straight five": (".XXX.", "seki"),
    "four stones in a straight six": (".XXXX.", "seki"),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("turn", [0, 1, 2])
@pytest.mark.parametrize("opinion", [None, 1, -1], ids=["no network", "for Black", "for White"])
def test_a_closed_shape_is_judged_rightly_whatever_a_network_thinks(name, turn, opinion):
    inside, status = SHAPES[name]
    board, flip = np.rot90(enclosed(inside), turn), -1 if turn == 1 else 1
    is_white, is_inside = board < 0, np.rot90(_inside(inside), turn)
    predicted = opinion and np.where(is_white | is_inside, opinion, 1.0) * flip
    counted = count(Line.empty(9).set_up(board * flip, BLACK), predicted)
    assert set(counted.dead[is_white]) == {status == "dead"}
    assert set(counted.seki[is_white]) == {status == "seki"}
    assert set(counted.dead[is_inside & (board > 0)]) <= {status == "alive"}


def _inside(inside):
    rows, points = inside.split("/"), np.zeros((9, 9), bool)
    points[: len(rows), 1 : len(rows[0]) + 1] = True
    return points


BESIDE_A_WALL = " OOOOOXXXX XXXXXOOOO" + " ....XO..." * 6
SEKIS = {
    "an eye each": "O.OO.XX.X" + BESIDE_A_WALL,
    "eyes of two points": "..OO.XX.." + BESIDE_A_WALL,
    "big eyes with a stone in each": ".X.O.X.O." + BESIDE_A_WALL,
    "three dame outside": ".XXX.OXO. OOOOOOXO. ...XXXXO. XXXX..XO." + " ......XO." * 5,
    "five dame outside": ".XXX.OXO. OOOOOOXO. .....XXO. XXXXXXXO." + " ......XO." * 5,
    "seven dame outside": ".XXX.OXO. OOOOOOXO. ....OOXO. XXXX.OXO. ...X.OXO. ...X.OXO. ...XXXXO."
    + " ......XO." * 2,
}


@pytest.mark.parametrize("name", SEKIS)
@pytest.mark.parametrize("opinion", [1, -1], ids=["for Black", "for White"])
def test_both_sides_of_a_seki_live_whatever_a_network_thinks(name, opinion):
    board = np.array([["O.X".index(p) - 1 for p in row] for row in SEKIS[name].split()])
    predicted = np.where(np.arange(9) < 7 - 2 * ("dame" not in name), 1.0, -1.0) * np.ones((9, 1))
    predicted = np.where(board != 0, board, predicted)
    predicted[:2, : 6 if "dame" in name else 9] = opinion
    counted = count(Line.empty(9).set_up(board, BLACK), predicted)
    assert not counted.dead[0, 2:6].any() and counted.seki[1, 0]


BENT_FOUR = """
    O . X O O O . O .
    O X X O O O O O O
    O X O O O O O O O
    . X O X X X X X X
    X X O X X X X X X
    O O O X . X . X X
    X X X X X X X X X
    X X X X X X X X X
    X X X X X X X X X
"""


def test_a_bent_four_in_the_corner_is_dead():
    counted = count(line_of(BENT_FOUR))
    assert counted.dead[0, 2] and not counted.dead[0, 0]


def test_a_cleanup_kills_a_big_eye_before_it_passes():
    line, player = Line.empty(9).set_up(enclosed(".X./..O"), BLACK), engine()
    for _ in range(30):
        line = line.play(WHITE, 81)
        if (move := player.choose(line, BLACK, 7.5, capture_dead=True)) == 81:
            break
        line = line.play(BLACK, move)
    assert move == 81 and line.board.min() == 0


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("komi", [-100, 100])
def test_beside_a_seki_it_passes_and_fills_no_eye(colour, komi):
    line = Line.empty(9).set_up(enclosed(".XXX."), 1 - colour).play(1 - colour, 81)
    assert engine(resign=0).choose(line, colour, komi) == 81
