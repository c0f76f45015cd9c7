"""The moves that a record leaves out. Each count is worked by hand, under Japanese rules."""

import numpy as np
import pytest

from tests.boards import action, grid
from zero.engine.count import Count
from zero.go import BLACK, WHITE, rule_sets
from zero.go.line import Line


def counted(diagram, to_play, dead=()):
    board = grid(diagram)
    marks = np.zeros_like(board, bool)
    marks.flat[[action(point, len(board)) for point in dead]] = True
    line = Line.empty(len(board), rule_sets.JAPANESE).set_up(board, to_play)
    return Count(line, marks, np.zeros(board.shape))


pytestmark = pytest.mark.parametrize("to_play", [BLACK, WHITE])


def test_a_point_that_neither_side_can_fill_at_once_costs_each_a_connection(to_play):
    """E7 is a self-atari for both, until White has played B7 or Black G7."""
    position = """
        . . O O . X .
        . O X O O O X
        . O X X O X X
        O O X . X X X
        . O X X X . .
        . O O X . . .
        . . O X . . .
    """
    assert counted(position, to_play).points() == (10 - 1, 8 - 1)


def test_what_dead_stones_could_capture_inside_a_territory_needs_no_defence(to_play):
    position = "O X . . O X .\n" + ". . . . O X .\n" * 6
    assert counted(position, to_play, dead=["B7"]).points() == (7, 27 + 1)


def test_stones_in_atari_connect_as_often_as_it_takes(to_play):
    """E7 leaves them in atari still, so Black needs C7 too."""
    position = """
        . . . X . X O
        X X X O X O O
        . . X O O O .
        . . X O . . .
        . . X O . . .
        . . X O . . .
        . . X O . . .
    """
    assert counted(position, to_play).points() == (14 - 2, 13)
