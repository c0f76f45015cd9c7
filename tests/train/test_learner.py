import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import zero
from tests.boards import pick
from zero.nets.config import NetworkConfig
from zero.nets.network import Network
from zero.nets.prediction import Prediction
from zero.runtime import devices
from zero.train.config import LearnerConfig
from zero.train.examples import Examples
from zero.train.learner import Learner
from zero.train.loss import loss_and_metrics


def test_loss_by_hand():
    prediction = Prediction(
        policy_logits=np.log([[3.0, 1.0, 99.0, 99.0, 4.0]]),
        value_logit=np.arctanh([0.6]),
        ownership_logits=np.full((1, 2, 2), np.arctanh(0.5)),
        score=np.array([3.0]),
    )
    examples = Examples(
        planes=np.zeros((1, 2, 2, 1)),
        legal=np.array([[True, True, False, False, True]]),
        policy=np.array([[0.5, 0, 0, 0, 0.5]]),
        result=np.array([1.0]),
        later_value=np.array([-1.0]),
        ownership=np.array([[[1.0, 1.0], [1.0, -1.0]]]),
        score=np.array([2.0]),
    )
    config = LearnerConfig(search_value_share=0.25, ownership_weight=2, score_weight=4)
    loss, metrics = jax.jit(loss_and_metrics, static_argnums=3)(prediction, examples, {}, config)
    policy = -(np.log(3 / 8) + np.log(4 / 8)) / 2
    value = -(0.75 * np.log(0.8) + 0.25 * np.log(0.2))
    ownership = -(3 * np.log(0.75) + np.log(0.25)) / 4
    score = (1 / 2) ** 2 / 2
    assert loss == pytest.approx(policy + value + 2 * ownership + 4 * score, rel=1e-5)
    assert metrics["value_error_trained"] == pytest.approx(0.4**2, rel=1e-5)
    assert metrics["search_entropy"] == pytest.approx(np.log(2))
    assert metrics["policy_entropy"] == pytest.approx(
        -sum(p / 8 * np.log(p / 8) for p in (3, 1, 4))
    )


def test_the_papers_loss_by_hand():
    prediction = Prediction(np.log([[2.0, 1, 1, 3, 1], [1, 1, 1, 1, 4]]), np.arctanh([0.5, 0.2]))
    examples = Examples(
        planes=np.zeros((2, 2, 2, 17)),
        legal=np.array([[True, True, False, False, True]] * 2),
        policy=np.array([[0.75, 0.25, 0, 0, 0], [0, 0, 0, 0, 1]]),
        result=np.array([1.0, -1.0]),
        later_value=np.zeros(2),
        ownership=np.zeros((2, 2, 2)),
        score=np.zeros(2),
    )
    theta = {"kernel": np.array([[30.0, 40.0]]), "bias": np.array([-10.0])}
    loss, _ = loss_and_metrics(prediction, examples, theta, zero.preset("paper-20").learner)
    first = (1 - 0.5) ** 2 + 0.75 * np.log(4) + 0.25 * np.log(8)
    second = (-1 - 0.2) ** 2 + np.log(2)
    assert loss == pytest.approx((first + second) / 2 + 0.26, rel=1e-5)


def test_a_game_with_no_result_or_no_count_teaches_neither():
    prediction = Prediction(np.zeros((2, 5)), np.ones(2), np.ones((2, 2, 2)), np.ones(2))
    targets = np.array([1.0, -1.0])
    both = Examples(
        planes=np.zeros((2, 2, 2, 1)),
        legal=np.ones((2, 5), bool),
        policy=np.eye(5)[:2],
        result=targets,
        later_value=targets,
        ownership=np.ones((2, 2, 2)) * targets[:, None, None],
        score=targets,
    )
    known = both.replace(has_result=targets > 0, has_count=targets > 0)
    found, alone = (
        jax.jit(loss_and_metrics, static_argnums=3)(*pair, {}, LearnerConfig())[0].item()
        for pair in [(prediction, known), pick((prediction, both), slice(1))]
    )
    assert found == pytest.approx(alone)


@pytest.mark.parametrize(
    ("step", "rate"), [(0, 1e-2), (399_998, 1e-2), (400_000, 1e-3), (600_000, 1e-4), (3e6, 1e-4)]
)
def test_the_papers_optimizer_is_momentum_on_its_schedule(step, rate):
    config = zero.preset("paper-20")
    optimizer = Learner(Network(config.network), config.learner)._optimizer
    weights = jnp.ones((1, 1))
    state = optax.tree.set(optimizer.init(weights), count=jnp.int32(step))
    first, state = optimizer.update(100 * weights, state, weights)
    second, _ = optimizer.update(10 * weights, state, weights)
    np.testing.assert_allclose([first.item(), second.item()], [-100 * rate] * 2, rtol=1e-5)


@pytest.fixture(scope="module")
def stepped():
    """A learner's state, and the same step from it on one device and on four."""
    random = np.random.default_rng(0)
    network = Network(NetworkConfig(blocks=2, channels=8, batch_norm=True))
    learner = Learner(network, LearnerConfig(warmup_steps=0, max_gradient_norm=1e9))
    shapes = jax.eval_shape(lambda: learner.init(jax.random.key(0), 3))
    # Mid-run values: a first Adam step is only the gradient's sign, which would hide its scale.
    state = jax.tree.map(lambda x: random.uniform(0.01, 0.2, x.shape).astype(x.dtype), shapes)
    state = state.replace(steps=np.int32(30))
    # Each quarter has its own mean, so statistics of a part differ from those of the whole.
    planes = random.normal(size=(16, 3, 3, 12)) + np.arange(16)[:, None, None, None] // 4
    batch = Examples(
        planes=planes,
        legal=np.ones((16, 10), bool),
        policy=random.dirichlet(np.ones(10), 16),
        result=random.choice([-1.0, 1.0], 16),
        later_value=random.uniform(-1, 1, 16),
        ownership=random.choice([-1.0, 1.0], (16, 3, 3)),
        score=random.normal(size=16),
    )

    def step_on(count):
        copies = jax.tree.map(lambda leaf: np.stack([leaf] * count), state)
        parts = jax.tree.map(lambda leaf: np.stack(np.split(leaf, count)), batch)
        step = devices.parallel(lambda *given: learner.step(*given, jax.random.key(0)))
        return jax.device_get(step(copies, parts))

    return state, step_on(1), step_on(4)


def test_a_step_on_four_devices_equals_a_step_on_one(stepped):
    before, on_one, on_four = stepped
    for one, four in zip(jax.tree.leaves(on_one), jax.tree.leaves(on_four), strict=True):
        assert len(four) == 4
        assert (four == four[0]).all()
        np.testing.assert_allclose(four[0], one[0], rtol=1e-3, atol=1e-5)
    moved = jax.tree.map(np.not_equal, before.variables, on_four[0].variables)
    assert "batch_stats" in moved
    assert all(leaf.any() for leaf in jax.tree.leaves(moved))


def test_muon_steps_equally_far_in_every_direction_and_half_as_far_later():
    config = LearnerConfig(optimizer="muon", warmup_steps=0, weight_decay=0, halving_steps=2)
    optimizer = Learner(Network(NetworkConfig()), config)._optimizer
    lopsided = np.random.default_rng(0).normal(size=(3, 3, 8, 8)) * np.geomspace(1, 30, 8)
    gradients = {"kernel": jnp.asarray(lopsided), "bias": jnp.arange(1.0, 9)}
    state, updates = optimizer.init(gradients), []
    for _ in range(3):
        update, state = jax.jit(optimizer.update)(gradients, state, gradients)
        updates.append(update["kernel"].reshape(72, 8))
    spread = np.linalg.svd(updates[0], compute_uv=False)
    assert spread.max() < 2 * spread.min()
    np.testing.assert_allclose(updates[2], updates[0] / 2, atol=1e-7)


def test_the_weights_that_play_are_a_moving_average(stepped):
    before, (after, _), _ = stepped
    decay = 30 / 40
    for old, new, averaged in zip(
        *map(jax.tree.leaves, (before.averaged, after.variables, after.averaged)), strict=True
    ):
        np.testing.assert_allclose(averaged, decay * old + (1 - decay) * new, rtol=1e-5)
