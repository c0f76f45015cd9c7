import jax
import numpy as np
import pytest
import scipy.signal

import zero
from zero.nets import winograd


@pytest.mark.parametrize("size", [2, 5, 9, 13])
def test_the_transforms_give_the_plain_convolution(size):
    chance = np.random.default_rng(size)
    features = chance.normal(size=(2, size, size, 3)).astype(np.float32)
    kernel = chance.normal(size=(3, 3, 3, 4)).astype(np.float32)
    found = winograd.from_points(winograd.by_transforms(winograd.to_points(features), kernel), 2)
    padded = np.pad(features, [(0, 0), (1, 1), (1, 1), (0, 0)])
    for board, channel in np.ndindex(2, 4):
        plain = scipy.signal.correlate(padded[board], kernel[..., channel], "valid")[..., 0]
        np.testing.assert_allclose(found[board, ..., channel], plain, atol=1e-4)


def test_a_large_batch_is_judged_by_transforms_as_a_small_one_is_without():
    model = zero.load_model("default")
    planes = (np.random.default_rng(0).random((32, 9, 9, 16)) < 0.3).astype(np.float32)
    apply, found = jax.jit(model.network.apply), []
    for batch, is_plain in [(32, False), (4, True)]:
        inputs = planes[:batch], np.full(batch, 7.5)
        assert ("conv_general" in str(apply.trace(model.variables, inputs).jaxpr)) == is_plain
        found.append(apply(model.variables, inputs))
    large, small = found
    np.testing.assert_allclose(large.policy_logits[:4], small.policy_logits, atol=1e-3)
    np.testing.assert_allclose(large.value[:4], small.value, atol=1e-4)
