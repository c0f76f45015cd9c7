"""How the shipped model ends a game."""

import math
import time

import numpy as np
import pytest

from tests.boards import FINISHED, action, line_of
from tests.engine.engines import engine
from zero.engine import levels
from zero.engine.count import Count
from zero.engine.restrictions import Restrictions
from zero.engine.turn import Turn
from zero.go import BLACK, WHITE
from zero.go.line import Line

PASS = 81


def play_on(engine, line, colour, komi=7.5, **options):
    """Against an opponent who only passes, until the engine passes too."""
    for _ in range(30):
        line = line.play(1 - colour, PASS)
        chosen = engine.choose(line, colour, komi, **options)
        if chosen == PASS:
            return line
        line = line.play(colour, chosen)
    raise AssertionError("the engine never passed")


def test_the_winner_answers_a_pass_with_a_pass():
    assert engine().choose(line_of(FINISHED).play(WHITE, PASS), BLACK, 7.5) == PASS


def test_the_loser_does_not_play_on_for_ever():
    assert play_on(engine(), line_of(FINISHED), WHITE).moves < 10


def test_a_close_loser_does_not_fill_its_own_territory():
    close = """
        . X . X X O O . O
        X X X X X O O O O
        . . . X X O . . .
        . O . X X O . X .
        . . . X X O . . .
        X X X X X O O O O
        . . . X X O . . .
        . . . X X O . . .
        . . . X X O . . .
    """
    assert engine().choose(line_of(close).play(BLACK, PASS), WHITE, 7.5) == PASS


def test_it_does_not_fill_the_eye_of_a_doomed_group_for_want_of_another_move():
    line = line_of("""
        . . X O O . . O .
        . . X X O . O X X
        . O O X O O . O .
        . . . X X X O O O
        . X O . X X X X X
        . X X X X X O O O
        O O X X . . X O .
        X . O O X X X O O
        . O . X . . . X .
    """)
    unsure = Count(line, dead=np.zeros((9, 9), bool), ownership=np.zeros((9, 9)))
    useful = Turn(unsure, WHITE, -32.5, is_strict=False).useful_moves()
    assert not useful[action("J3", 9)] and useful[action("A9", 9)]
    assert engine().choose(line, WHITE, -32.5) != action("J3", 9)


def test_for_a_strict_referee_it_captures_the_dead_before_passing():
    start = line_of(FINISHED)
    for end in (
        play_on(engine(capture_dead=True), start, BLACK),
        play_on(engine(), start, BLACK, capture_dead=True),
    ):
        assert end.board.flat[action("B8", 9)] != -1
        assert (end.board[start.board == 1] == 1).sum() >= (start.board == 1).sum() - 1


@pytest.mark.parametrize("seconds", [math.inf, 0])
def test_an_early_pass_is_not_answered_even_with_no_time_to_count(seconds):
    line = Line.empty(9).play(BLACK, action("E5", 9)).play(WHITE, PASS)
    assert engine().choose(line, BLACK, 7.5, deadline=time.monotonic() + seconds) not in (
        PASS,
        None,
    )


def test_it_resigns_only_after_three_hopeless_moves_and_only_if_allowed():
    def choices(engine):
        line = line_of(FINISHED)
        for point in ("A9", "A5", "C2"):
            line = line.play(BLACK, action(point, 9))
            yield engine.choose(line, WHITE, komi=-20)

    assert [chosen is None for chosen in choices(engine(resign=0.2))] == [False, False, True]
    assert None not in choices(engine(resign=0))


def test_a_seed_fixes_the_game_and_without_one_games_differ():
    def opening(seed):
        player, line = engine(seed=seed), Line.empty(9)
        for _ in range(8):
            line = line.play(line.to_play, player.choose(line, line.to_play, 7.5))
        return line.board.tobytes()

    first = opening(3)
    assert opening(3) == first
    assert any(opening(None) != first for _ in range(20))


def test_it_never_repeats_a_board():
    """Allowed only the ko's recapture and one other point, it takes the other."""
    line = Line.empty(9)
    for point in ["D5", "F6", "E6", "G5", "E4", "F4", "A1", "E5", "F5"]:
        line = line.play(line.to_play, action(point, 9))
    only = Restrictions.none(9).allowing(WHITE, [action("E5", 9), action("J9", 9)], depth=1)
    assert engine().choose(line, WHITE, 7.5, restrictions=only) == action("J9", 9)


def test_a_low_level_overlooks_a_distant_capture_more_often_than_a_near_one():
    """Six white stones have one liberty, at A3. A beginner plays near the last move."""
    start = line_of("""
        . . . . . . . . .
        . . . . . . O . .
        . . . X . . . . .
        X X X . . . O . .
        O O O X . . . . .
        O O O X . . O . .
        . X X X . . . . .
        . . . . . . . . .
        . . . . . . . . .
    """)

    def captures(level, last):
        player, line = engine(simulations=None, level=level), start.play(WHITE, action(last, 9))
        level, moves = levels.LEVELS[level], line.legal_actions(BLACK)
        seen = [levels.noticed(level, line, moves, player._chance) for _ in range(400)]
        assert player.choose(line, BLACK, 7.5) != PASS
        return np.mean([each[action("A3", 9)] for each in seen])

    assert captures(3, "H8") < captures(3, "A2") / 2 < captures(12, "H8") == 1


@pytest.mark.parametrize(("size", "points"), [(5, 3), (9, 3), (13, 6), (19, 10)])
def test_a_level_notices_its_number_of_the_moves_that_it_may_play(size, points):
    moves = np.arange(size**2 + 1) % 2 == 1
    seen = levels.noticed(levels.LEVELS[1], Line.empty(size), moves, np.random.default_rng(0))
    assert seen[-1] and seen[:-1].sum() == points and not np.any(seen & ~moves)


def test_a_level_with_no_time_to_count_does_not_pass_in_the_middle_game(monkeypatch):
    player, line = engine(simulations=None, level=1), Line.empty(9)
    monkeypatch.setattr(player, "_seconds_to_count", lambda size: math.inf)
    for _ in range(45):
        chosen = player.choose(line, line.to_play, 7.5, deadline=time.monotonic() + 600)
        assert chosen != PASS
        line = line.play(line.to_play, chosen)


def test_a_level_plays_on_where_the_full_engine_resigns():
    """White has 36 points of 81, and so is 9 behind without a komi, or 29 with one of -20."""

    def resigns(komi, **settings):
        player, line = engine(resign=0.3, **settings), line_of(FINISHED)
        for point in ("A1", "C1", "A2"):
            line = line.play(WHITE, PASS).play(BLACK, action(point, 9))
            chosen = player.choose(line, WHITE, komi)
        return chosen is None

    assert resigns(0) and not resigns(0, level=13) and resigns(-20, level=13)
