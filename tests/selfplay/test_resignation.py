import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from zero.go import Go
from zero.search.config import SearchConfig
from zero.selfplay.config import ResignationConfig
from zero.selfplay.games import Resigning, new_games, play_round
from zero.selfplay.resignation import THRESHOLDS, Evidence, Tuner, evidence

CONFIG = ResignationConfig(false_rate=0.05)


def test_evidence_is_of_the_first_side_to_lose_hope_in_each_game_that_counts():
    games = [  # The movers' hopes, the first mover's result, and whether the game counts.
        ([0.1, -0.51, -0.91], -1, True),  # Its winner loses hope first, but its loser loses more.
        ([-0.99, 0.0], 1, False),
        ([0.3, -0.71, 0.9, -0.81], 1, True),
        ([-0.31], 0, True),
    ]
    rows = [
        (hope, result * (-1) ** move, move == len(hopes) - 1, counts)
        for hopes, result, counts in games
        for move, hope in enumerate(hopes)
    ]
    found = evidence(*(np.array(column)[:, None] for column in zip(*rows, strict=True)))
    at = np.searchsorted(THRESHOLDS, [-0.95, -0.85, -0.75, -0.45, -0.25])
    assert found.games == 3
    assert found.resignations[at].tolist() == [0, 1, 2, 2, 3]
    assert found.mistakes[at].tolist() == [0, 0, 0, 1, 2]


def test_the_threshold_waits_for_evidence_and_then_holds_the_false_rate():
    """A game is thrown away with chance (1 + threshold) / 4, which is 5% at -0.8."""
    tuner, chance = Tuner.start(), np.random.default_rng(0)
    assert tuner.threshold(CONFIG) == -1
    for _ in range(2000):
        is_mistake = chance.random((10, 1)) < (1 + THRESHOLDS) / 4
        resignations = 10 * (THRESHOLDS > -1)
        tuner = tuner.after(Evidence(10, resignations, is_mistake.sum(axis=0)), CONFIG)
    assert -0.9 < tuner.threshold(CONFIG) <= -0.8
    assert tuner.tested > 19_000
    assert 0.03 < tuner.failed / tuner.tested < 0.05


def test_a_side_resigns_under_the_threshold_but_for_a_share_of_whole_games():
    def evaluate(positions):
        black_value = jnp.where(positions.moves >= 3, -0.9, 0)
        value = black_value * (1 - 2 * positions.to_play)
        return jnp.zeros((len(value), 17)).at[:, -1].set(-30), value

    game, search = Go(4, komi=-10), SearchConfig(algorithm="paper", simulations=2, noise_fraction=0)
    play = jax.jit(functools.partial(play_round, game, evaluate, search))
    states, rounds = new_games(game, 1000), []
    for number in range(2):
        resigning = Resigning(-0.8, 0.1, jax.random.key(0), 2 * number)
        keys = jax.random.split(jax.random.key(number), 2)
        states, moves = play(states, keys, resigning=resigning)
        rounds.append(moves)
    moves = jax.tree.map(lambda *parts: np.concatenate(parts), *rounds)
    never = moves.never_resigns[0]
    assert never.mean() == pytest.approx(0.1, abs=0.03)
    assert (moves.never_resigns[:3] == never).all()
    assert moves.never_resigns[3, never].all()
    assert moves.never_resigns[3, ~never].mean() == pytest.approx(0.1, abs=0.03)
    # Black's search first sees the bad news at the third move, and loses despite the komi.
    np.testing.assert_array_equal(moves.is_last, (np.arange(4) == 2)[:, None] & ~never)
    assert (moves.result()[moves.is_last] == -1).all()
