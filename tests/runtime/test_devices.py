import jax
import numpy as np

from zero.runtime import devices


def test_each_device_gets_a_block_and_gather_restores_the_order():
    whole = np.arange(16, dtype=np.int32).reshape(2, 8)
    parts = devices.shard(whole, axis=1)
    assert devices.first(parts).tolist() == [[0, 1], [8, 9]]
    np.testing.assert_array_equal(devices.gather(parts, axis=1), whole)


def test_each_device_has_its_own_key():
    draw = devices.parallel(lambda seed: jax.random.bits(devices.device_key(jax.random.key(seed))))
    assert len(set(draw(devices.replicate(np.int32(0))).tolist())) == 4
