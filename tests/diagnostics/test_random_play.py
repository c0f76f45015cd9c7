import jax.numpy as jnp
import numpy as np

from zero.diagnostics.random_play import choose


def test_each_legal_action_takes_an_equal_share_of_the_draws():
    legal = jnp.array([False, True, False, False, True, True, False, True])
    draws = [0, 0.24, 0.25, 0.49, 0.5, 0.74, 0.75, np.nextafter(np.float32(1), np.float32(0))]
    assert [choose(legal, jnp.float32(draw)) for draw in draws] == [1, 1, 4, 4, 5, 5, 7, 7]
