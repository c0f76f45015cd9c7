"""The pattern policies, the games that they play, and the cache of replies."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests import reference
from tests.alphago import plain
from tests.boards import FINISHED, action, pick, play, random_games, set_up, stack, vertex
from zero.alphago import patterns, replies, rollouts
from zero.alphago.networks import build
from zero.go import WHITE, Go, bitboard, symmetry
from zero.nets.config import NetworkConfig

KEY = jax.random.key(0)
TREE = build(NetworkConfig(architecture="2016-tree", counts=False))
predict = jax.jit(TREE.predict)

# White's A1 captures two stones. Black's D5 is in atari.
FIGHT = """
    . . O X O
    . . . . .
    . . . . .
    . O O . .
    . X X O .
"""


def weights(**tables):
    shapes = jax.eval_shape(lambda: TREE.init(KEY, 5))["params"]
    return {"params": {n: np.zeros(x.shape) + tables.get(n, 0) for n, x in shapes.items()}}


@pytest.mark.parametrize(
    ("feature", "points"),
    [
        ("nakade", "B1 C1"),
        ("response", "A3 A2 B2 B1 C1"),
        ("place", "A3 A2 B2 B1 C1"),
        ("rescue", "E4 D4"),
        ("self_atari", "A2 E1 B1 C1"),
    ],
)
def test_where_each_feature_applies(feature, points):
    game, state = set_up(FIGHT, WHITE)
    position = play(game, state, "A1").position
    logits = predict(weights(**{feature: 1}), stack([position])).policy_logits[0, :-1]
    assert {vertex(point, 5) for point in np.flatnonzero(logits)} == set(points.split())


def test_distances_to_the_last_two_moves():
    position = stack([play(Go(5), Go(5).init(), "A5 E4").position])
    tables = weights(last=np.arange(1, 18), before_last=100 * np.arange(1, 18))
    assert predict(tables, position).policy_logits[0, action("B1", 5)] == 506


def test_patterns_share_a_weight_only_with_their_rotations_and_reflections():
    grids = np.random.default_rng(0).choice([0, 0, 0, 3, 3, 6, 6, 1], (300, 3, 3))
    grids[:, 1, 1] = 0
    found = jax.jit(patterns.square_patterns)(grids)[:, 1, 1].tolist()
    views = [[np.rot90(side, n) for side in (g, g.T) for n in range(4)] for g in grids]
    names = [min(view.tobytes() for view in each) for each in views]
    assert len(set(found)) == len(set(names)) == len(set(zip(found, names, strict=True))) < 290

    chance = np.random.default_rng(0)
    tables = {name: chance.normal(size=2**18) for name in ("square", "response", "diamond")}
    position = random_games(5, 20)[0][9]["position"]
    turned = jax.vmap(symmetry.transform_position, (None, 0))(position, jnp.arange(8))
    logits = predict(weights(**tables), turned).policy_logits
    expected = jax.vmap(symmetry.transform_policy, (None, 0))(logits[0], jnp.arange(8))
    np.testing.assert_allclose(logits, expected, atol=1e-5)


def test_moves_are_drawn_by_their_odds_among_the_sensible_ones():
    position = random_games(5, 20)[0][30]["position"]
    logits = np.random.default_rng(0).normal(size=26)
    positions = stack([position] * 20_000)
    drawn = jax.jit(rollouts.draw)(np.tile(logits, (20_000, 1)), positions, KEY)
    odds = np.exp(logits) * rollouts.sensible(pick(positions, slice(1)))[0]
    shares = np.bincount(drawn, minlength=26) / 20_000
    np.testing.assert_array_equal(shares > 0, odds > 0)
    np.testing.assert_allclose(shares, odds / odds.sum(), atol=0.01)


def test_a_rollout_ends_when_only_eyes_are_left():
    play_out = jax.jit(rollouts.play_out, static_argnums=0)
    ends = jax.device_get(play_out(rollouts.uniform, stack([Go(9).init().position] * 40), KEY))
    assert (ends.passes >= 2).mean() > 0.9
    for stones in np.asarray(bitboard.unpack(ends.boards[ends.passes >= 2, 0]), int):
        board = tuple((stones[0] - stones[1]).ravel())
        for point, colour in np.ndindex(81, 2):
            if reference.place(board, point, 1 - 2 * colour):
                assert plain.is_eye(board, point, 1 - 2 * colour)


@pytest.mark.parametrize(("komi", "result"), [(0.5, -1), (20.5, 1)])
def test_a_result_is_the_movers(komi, result):
    positions = stack([set_up(FINISHED, WHITE, komi)[1].position] * 40)
    found = jax.jit(rollouts.results, static_argnums=0)(rollouts.uniform, positions, KEY)
    assert result * found.mean() > 0.6


def test_a_reply_is_favoured_only_in_its_own_game_and_context():
    game, reply = Go(9), action("C4", 9)

    def seen(*lines):
        positions = stack([play(game, game.init(), line).position for line in lines])
        return *TREE.inputs(positions), positions.to_play

    table, prior = jnp.zeros((2, 162, 3), jnp.uint32), np.eye(82)[[reply, reply]]
    table = replies.remember(table, *seen("C3", "C3"), prior, np.array([True, False]))
    lines = ["G7 G3 C3", "G7 C5 C3", "G7 C2 C3", "G7 C3", "C3 G7 pass"]
    logits = replies.favour(table, *seen(*lines, *lines), np.zeros((10, 82)))
    assert np.argwhere(logits).tolist() == [[0, reply]]
    assert jax.nn.softmax(logits[0])[reply] > 0.95
