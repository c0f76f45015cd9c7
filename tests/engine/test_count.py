"""Positions whose status can be read off the diagram."""

import numpy as np

from tests.boards import FINISHED, line_of, vertex
from zero.engine import dead_stones
from zero.engine.count import Count, count
from zero.go import BLACK, WHITE
from zero.go.line import Line

# The white chain at B9 and the black one at D9 share C9 and C8, and have no other liberty.
SEKI = """
    X O . X O . . O .
    X O . X O O O O O
    X O O X O . O . .
    X X X O O O O . .
    . X X X X O . . .
    X X . . X O O O O
    . X . . X X X X O
    X X . . . . . X O
    . X . . . . . X O
"""


def named(points):
    return {vertex(point, len(points)) for point in np.flatnonzero(points)}


def test_stones_inside_a_territory_are_dead():
    counted = count(line_of(FINISHED))
    assert named(counted.dead) == {"B8", "H3"}
    assert not counted.seki.any()
    assert counted.score(komi=7.5) == 45 - 36 - 7.5


def test_both_sides_of_a_seki_live_and_own_none_of_its_liberties():
    counted = count(line_of(SEKI))
    assert not counted.dead.any()
    assert named(counted.seki) == {"B9", "B8", "B7", "C7", "D9", "D8", "D7"}
    assert named(counted.area == 0) == {"C9", "C8"}


def test_a_doubtful_stone_does_not_make_a_whole_territory_neutral():
    line = line_of(FINISHED)
    ownership = count(line).area.astype(float)
    ownership[1, 1] = -0.3  # White's stone at B8 seems a little more alive than dead.
    dead, _ = dead_stones.judge(line.board, ownership)
    assert named(dead) == {"B8", "H3"}


def test_no_stone_is_killed_to_close_the_borders_of_an_opening():
    line = Line.empty(9).play(BLACK, 20).play(WHITE, 60)
    dead, _ = dead_stones.judge(line.board, 0.3 * line.board)
    assert not dead.any()


def test_a_game_left_early_is_estimated_and_one_that_ended_is_counted():
    line = Line.empty(9).play(BLACK, 20).play(WHITE, 60)
    ended, ownership = line.play(BLACK, 81).play(WHITE, 81), np.full((9, 9), 0.2)
    assert Count(line, ownership < 0, ownership).final_score(7.5) == 16 - 7.5
    assert Count(ended, ownership < 0, ownership).final_score(7.5) == -7.5


def test_a_first_stone_does_not_own_the_board():
    line, ownership = Line.empty(9).play(BLACK, 40), np.full((9, 9), 0.1)
    assert Count(line, ownership < 0, ownership).final_score(7.5) == 8 - 7.5


def test_the_empty_board_is_worth_the_komi():
    assert count(Line.empty(9)).score(komi=7.5) == -7.5


def test_an_open_game_is_estimated_by_the_network_alone():
    line = Line.empty(9).play(BLACK, 30).play(WHITE, 50)
    predicted = np.where(line.board, line.board, 20 / 79)
    assert count(line, predicted).final_score(7.5) == 20 - 7.5
