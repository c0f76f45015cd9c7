import math

import pytest

from zero.engine.clock import Clock, TimeControl


def test_no_control_sets_no_limit():
    assert Clock(None).allowance(empty_points=81) == math.inf


@pytest.mark.parametrize(
    "control",
    [TimeControl(60), TimeControl(0, 5, 1), TimeControl(30, 20, 10), TimeControl(1, 300, 25)],
)
def test_a_game_of_full_allowances_uses_its_time_and_no_more(control):
    """The referee's clock is kept here, by GTP's rules. Each answer arrives 0.1 s late."""
    clock, seconds, stones, spent = Clock(control), control.main, 0, 0
    for move in range(50):
        taken = clock.allowance(empty_points=max(10, 81 - 2 * move)) + 0.1
        clock.count_move(taken)
        seconds, spent = seconds - taken, spent + taken
        if seconds <= 0 and not stones:
            seconds, stones = seconds + control.period, control.stones
        assert seconds > 0
        if stones == 1:
            seconds, stones = control.period, control.stones
        elif stones:
            stones -= 1
    assert spent > 0.7 * (control.main + 50 * control.period / control.stones)


def test_the_controllers_word_replaces_our_count():
    clock = Clock(TimeControl(600, 30, 5))
    clock.set(10, stones=2)
    assert 4 < clock.allowance(empty_points=81) < 5


def test_japanese_periods_are_not_stones():
    clock = Clock(TimeControl(0, 30, is_japanese=True))
    clock.set(30, stones=5)
    assert 25 < clock.allowance(empty_points=81) < 30
