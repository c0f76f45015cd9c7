import jax
import numpy as np
import pytest

from zero import networks
from zero.go import Go
from zero.learn import growth
from zero.learn.config import LearnerConfig
from zero.learn.learner import Learner
from zero.learn.trainer import Trainer
from zero.nets.config import NetworkConfig

SMALL = NetworkConfig(blocks=2, channels=8, batch_norm=True)


def scrambled(shapes, seed=0):
    chance = np.random.default_rng(seed)
    return jax.tree.map(lambda x: chance.uniform(0.01, 0.3, x.shape).astype(x.dtype), shapes)


def signed(variables):
    """Weights under which many units are active, so that a misplaced one would show."""
    return variables | {"params": jax.tree.map(lambda x: 2 * x - 0.28, variables["params"])}


@pytest.mark.parametrize(
    "config",
    [SMALL.replace(architecture="pooled"), NetworkConfig(blocks=1, channels=16)],
    ids=["pooled", "nested"],
)
def test_a_grown_network_computes_the_same_and_its_new_channels_can_learn(config):
    old_width = config.channels
    small = networks.build(config)
    large = networks.build(config.replace(blocks=4, channels=old_width + 4))
    before = signed(scrambled(small.shapes(5)))
    after = growth.transplant(before, jax.jit(large.init, static_argnums=1)(jax.random.key(0), 5))
    positions = jax.vmap(lambda point: Go(5).step(Go(5).init(), point))(np.arange(9)).position
    old, new = jax.jit(small.predict)(before, positions), jax.jit(large.predict)(after, positions)
    assert np.ptp(old.value_logit) > 1e-4
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4, rtol=1e-5), old, new)

    def total(params):
        return large.predict(after | {"params": params}, positions).policy_logits.sum()

    gradient = jax.jit(jax.grad(total))(after["params"])
    block = gradient.get("block0") or gradient["tower"]["nest0"]["block0"]
    assert np.abs(block["second"]["kernel"][:, :, old_width:, :old_width]).max() > 0


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_an_optimisers_moments_grow_with_the_weights(optimizer):
    def trainer(network):
        return Trainer(Learner(networks.build(network), LearnerConfig(optimizer=optimizer)), 5, 0)

    earlier = scrambled(trainer(SMALL).shapes).replace(steps=np.int32(7))
    grown = trainer(SMALL.replace(blocks=3, channels=12))
    state = grown.carry_over(earlier)
    assert jax.tree.map(np.shape, state) == jax.tree.map(np.shape, grown.shapes)
    assert state.steps == 7
    # New moments are zeros, so the sum is that of the old ones.
    old, new = (sum(map(np.sum, jax.tree.leaves(each.optimizer))) for each in (earlier, state))
    assert new == pytest.approx(old, rel=1e-5)
