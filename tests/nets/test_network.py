import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.boards import grid, play, set_up, stack
from zero.go import Go
from zero.go.symmetry import SYMMETRIES, transform_grid, transform_policy
from zero.nets.architectures import own
from zero.nets.config import NetworkConfig
from zero.nets.layers import global_pool
from zero.nets.nested import NestedNet
from zero.nets.network import Network
from zero.nets.planes import input_planes
from zero.nets.resnet import ResNet

CONFIG = NetworkConfig(architecture="pooled", blocks=2, channels=8, liberties=False, counts=False)
NETWORK = own(CONFIG)
predict = jax.jit(Network.predict)


@pytest.fixture(scope="module")
def weights():
    """Random throughout: a new network's heads are zero, and would hide everything."""
    shapes = jax.eval_shape(lambda: NETWORK.init(jax.random.key(0), 5))
    random = np.random.default_rng(0)
    return jax.tree.map(lambda like: random.normal(0, 0.15, like.shape).astype("f4"), shapes)


def test_planes_by_hand():
    game, state = set_up(". . .\n. . .\n. . .", komi=6)
    state = play(game, state, "A3 B3 B2 C1 pass")  # White to move
    planes = np.moveaxis(input_planes(state.position, CONFIG.replace(history=3)), -1, 0)
    now, earlier = grid("X O .\n. X .\n. . O"), grid("X O .\n. X .\n. . .")
    expected = [now < 0, now > 0, now < 0, now > 0, earlier < 0, earlier > 0]
    expected += [grid(". X .\n. . .\n. . ."), grid("X . .\n. . .\n. . ."), now == 0]
    expected += [np.full((3, 3), value) for value in (1, 6 / 3, 1)]
    np.testing.assert_array_equal(planes, expected)


def test_the_planes_of_liberties_and_the_papers_by_hand():
    game, state = set_up("X . .\n. . O\nX X .")
    planes = np.moveaxis(input_planes(state.position, CONFIG.replace(liberties=True)), -1, 0)
    assert [np.flatnonzero(plane).tolist() for plane in planes[9:13]] == [[0], [], [6, 7], [5]]
    paper = input_planes(state.position, CONFIG.replace(planes="paper", history=8))
    np.testing.assert_array_equal(paper, game.observe(state))


def test_a_counting_network_scores_its_ownership_and_the_komi(weights):
    states = [Go(5, komi=3).init(), Go(5, komi=3).init(to_play=1)]
    seen = predict(own(CONFIG.replace(counts=True)), weights, stack(states).position)
    counted = np.tanh(seen.ownership_logits).sum(axis=(1, 2))
    np.testing.assert_allclose(seen.score - counted, [-3, 3], atol=1e-5)


def test_flops_by_hand():
    convolutions = 25 * 9 * 8 * (12 + 4 * 8)
    pooling, points, board = 6 * 8, 25 * 8 * (8 + 2), 16 * (24 + 3)
    assert NETWORK.flops(5) == 2 * (convolutions + pooling + points + board)


def test_global_pool_by_hand():
    features = jnp.arange(9.0).reshape(1, 3, 3, 1)
    np.testing.assert_allclose(global_pool(features), [[4, 8, 4 * 3 / 9]])


@pytest.mark.parametrize("size", [2, 19])
def test_one_set_of_weights_fits_any_board(weights, size):
    prediction = predict(NETWORK, weights, stack([Go(size).init().position] * 2))
    assert prediction.policy_logits.shape == (2, size * size + 1)
    assert prediction.ownership_logits.shape == (2, size, size)
    assert prediction.value.shape == prediction.score.shape == (2,)
    assert all(np.isfinite(output).all() for output in jax.tree.leaves(prediction))


def test_it_sees_komi_and_a_preceding_pass(weights):
    start = Go(5).init().position
    changed = [start, start, start.replace(komi=np.float32(0)), start.replace(passes=np.int32(1))]
    same, again, other_komi, after_pass = predict(NETWORK, weights, stack(changed)).value.tolist()
    assert same == pytest.approx(again, abs=1e-6)
    assert abs(other_komi - same) > 1e-4
    assert abs(after_pass - same) > 1e-4


@pytest.mark.parametrize("batch_norm", [False, True])
@pytest.mark.parametrize("kind", [ResNet, NestedNet])
def test_bfloat16_multiplies_in_bfloat16_and_returns_float32(kind, batch_norm):
    module = kind(CONFIG.replace(batch_norm=batch_norm), jnp.bfloat16)
    planes = jnp.zeros((2, 5, 5, 12))
    outputs, variables = jax.eval_shape(
        lambda: module.init_with_output(
            jax.random.key(0), planes, np.zeros(len(planes), "f4"), False
        )
    )
    assert {leaf.dtype.name for leaf in jax.tree.leaves((outputs, variables))} == {"float32"}
    program = (
        jax.jit(module.apply, static_argnums=3)
        .lower(variables, planes, np.zeros(len(planes), "f4"), False)
        .as_text()
    )
    convolutions = [line for line in program.splitlines() if "stablehlo.convolution" in line]
    assert len(convolutions) == 5
    assert all("f32" not in line for line in convolutions)


def test_bfloat16_is_close_to_float32(weights):
    planes = np.random.default_rng(0).integers(2, size=(4, 5, 5, 12)).astype("f4")
    exact, rounded = (
        jax.jit(ResNet(CONFIG, dtype).apply, static_argnums=3)(
            weights, planes, np.zeros(len(planes), "f4"), False
        )
        for dtype in (jnp.float32, jnp.bfloat16)
    )
    np.testing.assert_allclose(rounded.policy_logits, exact.policy_logits, atol=0.03)
    np.testing.assert_allclose(rounded.value, exact.value, atol=0.03)


def test_a_turned_view_is_the_prediction_for_the_turned_board_turned_back(weights):
    stones = grid("X O . . .\n. X . . .\n. . . O .\n. . . . .\n. . . . .")

    def position(board):
        return Go(5).init(black=board > 0, white=board < 0).position

    turned = [np.asarray(transform_grid(stones, number)) for number in range(SYMMETRIES)]
    expected = predict(NETWORK, weights, stack([position(board) for board in turned]))
    seen = jax.jit(Network.predict_turned)(
        NETWORK, weights, stack([position(stones)] * SYMMETRIES), np.arange(SYMMETRIES)
    )
    for name, turn in [("policy_logits", transform_policy), ("ownership_logits", transform_grid)]:
        again = jax.vmap(turn)(getattr(seen, name), np.arange(SYMMETRIES))
        np.testing.assert_allclose(again, getattr(expected, name), atol=1e-5)
