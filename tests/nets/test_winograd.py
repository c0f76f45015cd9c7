import jax
import numpy as np
import pytest
import scipy.signal

import zero
from zero.nets import winograd


@pytest.mark.parametrize("size", [2, 5, 9])
def test_tiles_give_the_plain_convolution(size):
    chance = np.random.default_rng(size)
    features = chance.normal(size=(2, size, size, 3)).astype(np.float32)
    kernel = chance.normal(size=(3, 3, 3, 4)).astype(np.float32)
    found = np.asarray(winograd.by_transforms(features, kernel))
    padded = np.pad(features, [(0, 0), (1, 1), (1, 1), (0, 0)])
    for board, channel in np.ndindex(2, 4):
        plain = scipy.signal.correlate(padded[board], kernel[..., channel], "valid")[..., 0]
        np.testing.assert_allclose(found[board, ..., channel], plain, atol=1e-4)


def test_a_large_batch_is_judged_by_tiles_as_a_small_one_is_without():
    model = zero.load_model("default")
    planes = (np.random.default_rng(0).random((32, 9, 9, 16)) < 0.3).astype(np.float32)
    read = jax.jit(model.network.read)
    for batch, is_tiled in [(planes, True), (planes[:4], False)]:
        assert ("conv_general" not in str(read.trace(model.variables, batch).jaxpr)) == is_tiled
    large, small = read(model.variables, planes), read(model.variables, planes[:4])
    np.testing.assert_allclose(large.policy_logits[:4], small.policy_logits, atol=1e-3)
    np.testing.assert_allclose(large.value[:4], small.value, atol=1e-4)
