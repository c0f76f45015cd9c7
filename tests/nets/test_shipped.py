"""What a player may count on from the model that ships."""

import importlib.resources

import jax
import numpy as np
import pytest
from sgfmill import sgf

import zero
from tests import reference
from tests.boards import stack
from zero.go import Go


def test_it_is_small():
    assert len((importlib.resources.files("zero.nets") / "default.npz").read_bytes()) < 5e6


def test_its_score_and_value_follow_the_komi():
    komis = np.array([-7.5, 0.5, 7.5, 14.5, 22.5])
    states = stack([Go(9, komi).init() for komi in komis.tolist()])
    seen = jax.device_get(zero.load_model("default").predict(states))
    # Strong programs agree that a komi of 7 is fair on 9x9.
    assert np.interp(0, -seen.score, komis) == pytest.approx(7, abs=3)
    np.testing.assert_allclose(np.diff(seen.score) / np.diff(komis), -1, atol=0.3)
    assert (np.diff(seen.value) < 0).all()
    assert seen.value[0] > 0 > seen.value[-1]


@pytest.mark.parametrize("komi", [-32.5, 47.5])
def test_neither_side_gives_up_the_board_when_the_komi_decides_the_game(komi, tmp_path):
    """Each is 40 points from fair. If one side stopped trying, the other would take all 81."""
    zero.play_match("default", "default", games=8, komi=komi, simulations=16, out=tmp_path)
    records = [sgf.Sgf_game.from_bytes(path.read_bytes()) for path in tmp_path.glob("*.sgf")]
    results = [record.get_root().get("RE") for record in records]
    leads = [komi + float(result[2:]) * (1 if result[0] == "B" else -1) for result in results]
    assert np.abs(leads).max() < 81


@pytest.mark.slow
@pytest.mark.parametrize("size", [13, 19])
def test_it_finishes_a_legal_game_on_a_larger_board(size, tmp_path):
    zero.play_match("default", "default", games=1, size=size, simulations=2, out=tmp_path)
    record = sgf.Sgf_game.from_bytes((tmp_path / "0001.sgf").read_bytes())
    game = reference.Game.empty(size)
    for node in record.get_main_sequence()[1:]:
        point = node.get_move()[1]
        game = game.play(size**2 if point is None else point[0] * size + point[1])
        assert point is None or (game.boards.count(game.board) == 1)
    assert game.passes == 2
    assert reference.ownership(game.board).count(0) < size
