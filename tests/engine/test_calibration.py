import dataclasses

import pytest

import zero
from tests.engine.engines import engine
from zero.engine import calibration
from zero.go import BLACK
from zero.go.line import Line


@pytest.mark.parametrize(
    ("value", "size", "rate"),
    [(0.4, 9, 49 / 58), (-0.4, 5, 9 / 58), (0.4, 19, 0.7), (0, 13, 0.5), (-1.01, 13, 0), (1, 9, 1)],
)
def test_the_odds_are_squared_on_a_small_board_and_kept_on_a_large_one(value, size, rate):
    assert calibration.win_rate(value, calibration.sharpness_on(size)) == pytest.approx(rate)


def test_only_a_model_of_the_recipe_is_sharpened():
    model = zero.load_model("default")
    taught = dataclasses.replace(model, learned_from=("a teacher's labels",))
    assert calibration.needs_sharpening(model) and not calibration.needs_sharpening(taught)


@pytest.mark.parametrize(("komi", "low", "high"), [(-8, 0.9, 1), (22, 0, 0.1)])
def test_fifteen_points_all_but_decide_an_empty_9x9_board(komi, low, high):
    player = engine()
    player.choose(Line.empty(9), BLACK, komi)
    assert low < player.session.candidates()[0].win_rate < high
