import jax
import numpy as np
import pytest

from tests import reference
from tests.boards import random_games, stack
from zero.go import liberties


@pytest.mark.parametrize(("size", "games"), [(2, 60), (5, 20), (9, 4), (15, 1), (19, 1)])
def test_counts_agree_with_the_plain_rules(size, games):
    turns = [turn for game in random_games(size, games) for turn in game[:: size // 2]]
    boards = stack([turn["position"].boards[0] for turn in turns])
    found = jax.device_get(jax.jit(jax.vmap(liberties.count))(boards))
    for turn, counts in zip(turns, found, strict=True):
        board = tuple(turn["board"].astype(int))
        plain = [
            min(4, reference.liberties(board, point)) if stone else 0
            for point, stone in enumerate(board)
        ]
        assert counts.ravel().tolist() == plain
    assert set(np.unique(found)) == ({0, 1, 2} if size == 2 else {0, 1, 2, 3, 4})
