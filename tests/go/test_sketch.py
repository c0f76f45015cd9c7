"""The host's small board, against the rules that everything else uses."""

import numpy as np
import pytest

from tests.boards import random_games
from zero.go import position as rules
from zero.go import sketch
from zero.go.sketch import Sketch


@pytest.mark.parametrize(("size", "games"), [(4, 40), (9, 4), (19, 1)])
def test_it_plays_and_refuses_as_the_rules_do(size, games):
    points = [sketch.pack(one.reshape(size, size)) for one in np.eye(size * size, dtype=bool)]
    for turns in random_games(size, games):
        board = Sketch.of(np.zeros((size, size)), 1)
        for number, turn in enumerate(turns[:-1]):
            mover = -1 if number % 2 else 1
            assert board[:3] == Sketch.of(turn["board"].reshape(size, size), mover)[:3]
            if number % 10 == 0:
                playable = np.asarray(rules.playable_points(turn["position"]))
                refused = [board._replace(ko=0).play(point) is None for point in points]
                assert refused == [not row >> x & 1 for row in playable for x in range(size)]
            is_pass = turn["action"] == size * size
            board = board.passed() if is_pass else board.play(points[turn["action"]])


def test_a_ko_is_not_retaken_at_once():
    board = Sketch.of(np.array([[1, -1, 0, -1], [0, 1, -1, 0], [0] * 4, [0] * 4]), 1)
    taken = board.play(0b100)
    assert taken.play(0b10) is None
    assert taken.passed().passed().play(0b10) is not None
