import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import zero
from tests.boards import grid, pick
from zero import go, networks
from zero.go import Go
from zero.learn import optimizers
from zero.learn.config import LearnerConfig
from zero.learn.learner import Learner
from zero.nets.config import NetworkConfig
from zero.runtime import devices

KEY = jax.random.key(0)


@jax.jit
@jax.vmap
def set_up(black, white):
    return Go(len(black)).init(black=black, white=white).position


def examples(boards, **targets):
    """One for each diagram. What isn't given is unknown."""
    stones = [grid(board) for board in boards]
    count, size = len(stones), len(stones[0])
    stones = np.stack(stones)
    unknown = np.full(count, np.nan)
    return zero.Example(
        position=set_up(stones > 0, stones < 0),
        action=np.zeros(count, int),
        policy=np.eye(size**2 + 1)[:count],
        result=unknown,
        later_value=unknown,
        ownership=np.full((count, size, size), np.nan),
        score=unknown,
        weight=np.ones(count),
    ).replace(**{name: np.array(target, float) for name, target in targets.items()})


def loss_of(prediction, batch, config, theta=None, heads=()):
    """Of a network that predicts just this."""

    class Fixed(nn.Module):
        def __call__(self, planes, train):
            return jax.tree.map(jnp.asarray, prediction)

    network = zero.Network(Fixed(), encode=go.stones, heads=heads)
    learner = Learner(network, config.replace(symmetries=False))
    loss, (metrics, _) = jax.jit(learner.loss)({"params": theta or {}}, batch, KEY)
    return loss.item(), metrics


def test_loss_by_hand():
    prediction = zero.Prediction(
        policy_logits=np.log([[3.0, 1.0, 99.0, 99.0, 4.0]]),
        value_logit=np.arctanh([0.6]),
        ownership_logits=np.full((1, 2, 2), np.arctanh(0.5)),
        score=np.array([3.0]),
    )
    batch = examples(
        [". .\nX X"],
        policy=[[0.5, 0, 0, 0, 0.5]],
        result=[1],
        later_value=[-1],
        ownership=[[[1, 1], [1, -1]]],
        score=[2],
    )
    config = LearnerConfig(search_value_share=0.25, ownership_weight=2, score_weight=4)
    loss, metrics = loss_of(prediction, batch, config)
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
    logits = np.log([[2.0, 1, 1, 3, 1], [1, 1, 1, 1, 4]])
    policy = [[0.75, 0.25, 0, 0, 0], [0, 0, 0, 0, 1]]
    batch = examples([". .\nX X"] * 2, policy=policy, result=[1, -1], later_value=[0, 0])
    theta = {"kernel": np.array([[30.0, 40.0]]), "bias": np.array([-10.0])}
    prediction = zero.Prediction(logits, np.arctanh([0.5, 0.2]))
    loss, _ = loss_of(prediction, batch, zero.preset("paper-20").learner, theta)
    first = (1 - 0.5) ** 2 + 0.75 * np.log(4) + 0.25 * np.log(8)
    second = (-1 - 0.2) ** 2 + np.log(2)
    assert loss == pytest.approx((first + second) / 2 + 0.26, rel=1e-5)


def test_a_game_with_no_result_or_no_count_teaches_neither():
    prediction = zero.Prediction(np.zeros((2, 5)), np.ones(2), np.ones((2, 2, 2)), np.ones(2))
    first = np.array([1, np.nan])
    known = dict.fromkeys(["result", "later_value", "score"], first)
    both = examples([". .\n. ."] * 2, ownership=np.ones((2, 2, 2)) * first[:, None, None], **known)
    found, alone = (
        loss_of(*pair, LearnerConfig())[0]
        for pair in [(prediction, both), pick((prediction, both), slice(1))]
    )
    assert found == pytest.approx(alone)


def squared(name, **options):
    """A head whose target is the board itself."""
    return zero.Head(
        name,
        target=lambda example: go.stones(example.position),
        loss=lambda prediction, stones: (prediction.extra["stones"] - stones) ** 2,
        **({"symmetry": go.transform_grid} | options),
    )


def test_a_head_adds_its_weighted_loss_or_replaces_the_standard_one_of_its_name():
    batch = examples(["X .\n. ."])
    prediction = zero.Prediction(
        np.zeros((1, 5)), np.zeros(1), extra={"stones": np.zeros((1, 2, 2))}
    )
    added, metrics = loss_of(
        prediction,
        batch.replace(policy=np.eye(5)[4:]),
        LearnerConfig(),
        heads=[squared("own", weight=8)],
    )
    assert (added, metrics["own_loss"]) == pytest.approx((np.log(4) + 8 / 4, 1 / 4))
    assert loss_of(prediction, batch, LearnerConfig(), heads=[squared("policy")])[0] == 1 / 4

    mean = zero.Head(
        "mean", target=lambda each: each.score, symmetry=None, loss=lambda _, t: t.mean()
    )
    with pytest.raises(zero.ZeroError, match="mean must give a value for each of the batch's 1"):
        loss_of(prediction, batch, LearnerConfig(), heads=[mean])


def test_every_target_is_turned_with_the_board():
    class Copying(nn.Module):
        """It plays on the black stone, and says that stones own their points."""

        def __call__(self, stones, train):
            logits = jnp.pad(40.0 * (stones > 0).reshape(-1, 9), [(0, 0), (0, 1)])
            return zero.Prediction(logits, stones[:, 0, 0], 40 * stones, extra={"stones": stones})

    board = "X O .\n. . .\n. . ."
    batch = examples([board], ownership=[grid(board)])
    batch = jax.tree.map(lambda field: np.repeat(field, 64, axis=0), batch)
    heads = [squared("turned"), squared("unturned", symmetry=None)]
    network = zero.Network(Copying(), encode=go.stones, heads=heads)
    learner = Learner(network, LearnerConfig(legal_only=False))
    _, (metrics, _) = jax.jit(learner.loss)({"params": {}}, batch, KEY)
    assert metrics["turned_loss"] == 0 and metrics["unturned_loss"] > 0.2
    assert metrics["policy_loss"] == pytest.approx(0, abs=1e-6)
    assert metrics["ownership_loss"] == pytest.approx(7 / 9 * np.log(2))


def test_each_symmetry_is_as_likely():
    class Blind(nn.Module):
        def __call__(self, planes, train):
            return zero.Prediction(jnp.zeros((len(planes), 5)), jnp.zeros(len(planes)))

    counting = zero.Head(
        "counting",
        target=lambda example: jnp.zeros(8),
        symmetry=lambda _, number: jax.nn.one_hot(number, 8),
        loss=lambda _, drawn: drawn,
        metrics=lambda _, drawn: {str(number): drawn[:, number] for number in range(8)},
    )
    batch = jax.tree.map(lambda field: np.repeat(field, 20_000, axis=0), examples([". .\n. ."]))
    learner = Learner(zero.Network(Blind(), encode=go.stones, heads=[counting]), LearnerConfig())
    _, (metrics, _) = jax.jit(learner.loss)({"params": {}}, batch, KEY)
    np.testing.assert_allclose([metrics[str(number)] for number in range(8)], 1 / 8, rtol=0.1)


class Sowing(nn.Module):
    loss_name: str = "penalty"

    @nn.compact
    def __call__(self, stones, train):
        weight = self.param("weight", nn.initializers.constant(3.0), ())
        for power in (1, 2):
            self.sow("losses", self.loss_name, jnp.full(len(stones), weight**power))
        return zero.Prediction(jnp.zeros((len(stones), 5)), jnp.zeros(len(stones)))


def steps_with(optimizer, module, count):
    """The state and the metrics after each step, on each of four devices."""
    network = zero.Network(module, encode=go.stones)
    learner = Learner(network, LearnerConfig(symmetries=False), optimizer)
    state = devices.replicate(learner.start(network.init(KEY, 2)))
    boards = ["X .\n. .", ". X\n. .", ". .\nO .", ". .\n. ."]
    batch = devices.shard(examples(boards, result=[1, 1, -1, 0], later_value=[1, 1, -1, 0]))
    step = devices.parallel(lambda *given: learner.step(*given, KEY))
    for _ in range(count):
        state, metrics = step(state, batch)
        yield jax.device_get((state, metrics))


def test_a_sown_loss_is_descended_and_never_stored():
    ((state, metrics),) = steps_with(optax.sgd(0.1), Sowing(), 1)
    assert metrics["penalty_loss"].tolist() == [3 + 3**2] * 4
    assert list(state.variables) == ["params"]
    np.testing.assert_allclose(state.variables["params"]["weight"], 3 - 0.1 * (1 + 2 * 3))
    with pytest.raises(zero.ZeroError, match="sows a loss named value"):
        next(steps_with(optax.sgd(0.1), Sowing("value"), 1))


class Linear(nn.Module):
    @nn.compact
    def __call__(self, stones, train):
        value_logit = nn.Dense(1)(stones.reshape(-1, 4))[:, 0]
        return zero.Prediction(jnp.zeros((len(stones), 5)), value_logit)


@pytest.mark.parametrize(
    "optimizer",
    [
        optax.lbfgs(),  # It asks for the loss as a function.
        optax.chain(optax.add_noise(1e-6, 0.5, key=0), optax.sgd(1.0)),  # Its state holds a key.
        optax.chain(optax.adam(0.1), optax.contrib.reduce_on_plateau()),  # It asks for the loss.
    ],
)
def test_any_optimizer_descends_and_keeps_the_devices_alike(optimizer):
    (_, first), _, (state, last) = steps_with(optimizer, Linear(), 3)
    assert last["loss"][0] < first["loss"][0]
    assert all((leaf == leaf[0]).all() for leaf in jax.tree.leaves(state.variables))
    assert all(type(leaf) is np.ndarray for leaf in state.optimizer)


@pytest.mark.parametrize(
    ("step", "rate"), [(0, 1e-2), (399_998, 1e-2), (400_000, 1e-3), (600_000, 1e-4), (3e6, 1e-4)]
)
def test_the_papers_optimizer_is_momentum_on_its_schedule(step, rate):
    config = zero.preset("paper-20")
    optimizer = optimizers.from_config(config.learner)
    weights = jnp.ones((1, 1))
    state = optax.tree.set(optimizer.init(weights), count=jnp.int32(step))
    first, state = optimizer.update(100 * weights, state, weights)
    second, _ = optimizer.update(10 * weights, state, weights)
    np.testing.assert_allclose([first.item(), second.item()], [-100 * rate] * 2, rtol=1e-5)


@pytest.fixture(scope="module")
def stepped():
    """A learner's state, and the same step from it on one device and on four."""
    random = np.random.default_rng(0)
    network = networks.build(NetworkConfig(blocks=2, channels=8, batch_norm=True, liberties=False))
    config = LearnerConfig(optimizer="adamw", warmup_steps=0, max_gradient_norm=1e9)
    learner = Learner(network, config.replace(symmetries=False, legal_only=False))
    shapes = jax.eval_shape(learner.start, network.shapes(3))
    # Mid-run values: a first Adam step is only the gradient's sign, which would hide its scale.
    state = jax.tree.map(lambda x: random.uniform(0.01, 0.2, x.shape).astype(x.dtype), shapes)
    state = state.replace(steps=np.int32(30))
    # Each quarter has its own board, so statistics of a part differ from those of the whole.
    rows = [". . .", "X . .", "X X O", "O O O"]
    batch = examples(
        [f"{rows[index // 4]}\n. . .\n{rows[index % 3]}" for index in range(16)],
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
    optimizer = optimizers.from_config(config)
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
