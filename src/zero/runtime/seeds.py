"""A run's random keys. Each follows from the seed, a stream, and a count that checkpoints hold."""

import jax
from jax import Array

from zero.runtime import devices

INIT, PLAY, LEARN, RESIGN = range(4)  # the streams


def stream(seed: Array, number: int) -> Array:
    return jax.random.fold_in(jax.random.key(seed), number)


def device_key(seed: Array, number: int, count: Array) -> Array:
    """Inside a device's program: its own key for the stream's `count`th use."""
    return devices.device_key(jax.random.fold_in(stream(seed, number), count))
