"""AlphaGo Zero's networks, against the paper's description."""

import jax
import numpy as np
import pytest
from scipy.signal import correlate

import zero
from zero.nets.architectures import paper
from zero.nets.model import Model

NORM = 2  # a scale and an offset for each filter
STEM = 3 * 3 * 17 * 256 + NORM * 256
LAYER = 3 * 3 * 256 * 256 + NORM * 256
POLICY_HEAD = 256 * 2 + NORM * 2 + (2 * 361 + 1) * 362
VALUE_HEAD = 256 + NORM + (361 + 1) * 256 + (256 + 1)
HEADS = POLICY_HEAD + VALUE_HEAD


def network_of(preset, **changes):
    return paper(zero.preset(preset, network=changes).network)


@pytest.mark.parametrize(
    ("preset", "changes", "expected"),
    [
        ("paper-20", {}, 22_827_877),
        ("paper-20", {}, STEM + 2 * 19 * LAYER + HEADS),
        ("paper-40", {}, STEM + 2 * 39 * LAYER + HEADS),
        ("paper-20", {"architecture": "sep-res"}, 2 * (STEM + 2 * 19 * LAYER) + HEADS),
        ("paper-20", {"architecture": "dual-conv", "blocks": 11}, STEM + 11 * LAYER + HEADS),
        ("paper-20", {"architecture": "sep-conv", "blocks": 11}, 2 * (STEM + 11 * LAYER) + HEADS),
    ],
)
def test_parameter_counts(preset, changes, expected):
    shapes = jax.eval_shape(lambda: network_of(preset, **changes).init(jax.random.key(0), 19))
    assert sum(weights.size for weights in jax.tree.leaves(shapes["params"])) == expected


def plain_prediction(architecture, variables, planes):
    """Of one position, for two blocks, in NumPy."""

    def layer(features, *path):
        weights, statistics = variables["params"], variables["batch_stats"]
        for name in path:
            weights, statistics = weights[name], statistics[name]
        kernel, norm, seen = weights["conv"]["kernel"], weights["norm"], statistics["norm"]
        padded = np.pad(features, [[len(kernel) // 2] * 2] * 2 + [[0, 0]])
        maps = np.dstack([correlate(padded, each, "valid") for each in np.moveaxis(kernel, 3, 0)])
        return (maps - seen["mean"]) / np.sqrt(seen["var"] + 1e-5) * norm["scale"] + norm["bias"]

    def dense(features, name):
        weights = variables["params"][name]
        return features.ravel() @ weights["kernel"] + weights["bias"]

    def tower(name):
        trunk = layer(planes, name, "stem").clip(0)
        for block in range(2):
            hidden = layer(trunk, name, f"first{block}").clip(0)
            if architecture.endswith("res"):
                hidden = (layer(hidden, name, f"second{block}") + trunk).clip(0)
            trunk = hidden
        return trunk

    value_trunk = tower("value_tower" if architecture.startswith("sep") else "tower")
    hidden = dense(layer(value_trunk, "value").clip(0), "hidden").clip(0)
    return dense(layer(tower("tower"), "policy").clip(0), "moves"), np.tanh(dense(hidden, "result"))


@pytest.mark.parametrize("architecture", ["dual-res", "sep-res", "dual-conv", "sep-conv"])
def test_each_network_computes_what_the_paper_describes(architecture):
    network = network_of("paper-20", architecture=architecture, blocks=2, channels=6)
    chance = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: network.init(jax.random.key(0), 4))
    variables = {
        name: jax.tree.map(lambda x, low=low: chance.uniform(low, 0.5, x.shape), shapes[name])
        for name, low in [("params", -0.3), ("batch_stats", 0.1)]
    }
    planes = chance.integers(0, 2, (2, 4, 4, 17)).astype(np.float32)
    found = jax.jit(network.apply)(variables, (planes,))
    assert np.ptp(found.policy_logits, axis=0).min() > 0
    for index, each in enumerate(planes):
        logits, (value,) = plain_prediction(architecture, variables, each)
        np.testing.assert_allclose(found.policy_logits[index], logits, rtol=1e-4, atol=1e-4)
        assert found.value[index] == pytest.approx(value, abs=1e-4)


def test_such_a_model_plays_only_its_own_board():
    network = network_of("paper-small", blocks=0, channels=4)
    model = Model(network, jax.jit(network.init, static_argnums=1)(jax.random.key(0), 3), 3, 0.5, 0)
    with pytest.raises(zero.ZeroError, match=r"dual-res network plays only .* 3x3, not 4x4"):
        zero.play_match(model, "random", size=4)
