"""The default network, in both layouts, against the same network in plain NumPy."""

import jax
import numpy as np
import pytest
from scipy.signal import correlate

from zero.nets import winograd
from zero.nets.config import NetworkConfig
from zero.nets.nested import NestedNet


def swish(x):
    return x * np.clip(x + 3, 0, 6) / 6


def dense(weights, x):
    return x @ weights["kernel"] + weights["bias"]


def convolve(weights, x):
    padded, kernels = np.pad(x, [(1, 1), (1, 1), (0, 0)]), np.moveaxis(weights["kernel"], -1, 0)
    return np.dstack([correlate(padded, each, "valid") for each in kernels]) + weights["bias"]


def activated(x):
    return swish(x / np.sqrt(np.mean(x[..., :16] ** 2) + 1e-3))


def pool(x):
    return np.concatenate([x.mean((0, 1)), x.max((0, 1)), x.mean((0, 1)) * len(x) / 9])


def block(weights, x):
    hidden = convolve(weights["first"], activated(x))
    if "pooled" in weights:
        pooled = pool(swish(hidden[..., : hidden.shape[-1] // 4]))
        gate = 2 / (1 + np.exp(-dense(weights["gate"], pooled)))
        hidden = hidden * gate + dense(weights["pooled"], pooled)
    return x + convolve(weights["second"], swish(hidden))


def plain(weights, planes, komi):
    """Of three blocks: a nest of two, and a nest of one."""
    tower = weights["tower"]
    trunk = dense(tower["widen"], convolve(tower["stem"], planes))
    for nest, blocks in ((tower["nest0"], 2), (tower["nest1"], 1)):
        hidden = dense(nest["down"], activated(trunk))
        for index in range(blocks):
            hidden = block(nest[f"block{index}"], hidden)
        trunk = trunk + dense(nest["up"], swish(hidden))
    trunk = activated(trunk)
    whole = swish(dense(weights["whole"], pool(swish(dense(weights["summed"], trunk)))))
    local = swish(dense(weights["local"], trunk) + dense(weights["told"], whole))
    points, (passing, value, trust) = (
        dense(weights["points"], local),
        dense(weights["board"], whole),
    )
    score = np.tanh(points[..., 1]).sum() + komi
    value += np.exp(4 * np.tanh(trust / 2)) * score / len(planes)
    return np.append(points[..., 0], passing), value, score


@pytest.mark.parametrize("batch", [2, 16])
def test_it_computes_what_plain_numpy_does(batch):
    assert winograd.is_faster(batch, 5, 20, np.float32) == (batch == 16)
    module, chance = NestedNet(NetworkConfig(blocks=3, channels=20), None), np.random.default_rng(0)
    planes, komi = chance.random((batch, 5, 5, 6), "f4"), chance.normal(size=batch).astype("f4")
    shapes = jax.eval_shape(lambda: module.init(jax.random.key(0), planes, komi, False))
    weights = jax.tree.map(lambda x: chance.normal(0, 0.15, x.shape).astype("f4"), shapes)
    seen = jax.jit(module.apply, static_argnums=3)(weights, planes, komi, False)
    for row in (0, batch - 1):
        found = seen.policy_logits[row], seen.value_logit[row], seen.score[row]
        for ours, theirs in zip(
            found, plain(weights["params"], planes[row], komi[row]), strict=True
        ):
            np.testing.assert_allclose(ours, theirs, atol=2e-3)
