"""Counts the liberties of all chains at once, up to four."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_batching import custom_vmap

from zero.go import bitboard


@custom_vmap
def count(stones: Array) -> Array:
    """int[..., size, size] from uint32[..., 2, size]: 0 at an empty point, and 4 for four or more.

    Each chain finds its first and last liberty in reading order, and then the first and last of
    those that lie between them.
    """
    size = stones.shape[-1]
    # The points come first and the boards last, so that no shift crosses a vector's lanes.
    black, white = bitboard.unpack(stones).reshape(-1, 2, size * size).transpose(1, 2, 0)
    dtype = np.min_scalar_type(size * size + 1)  # A byte, on small boards.
    none = dtype.type(np.iinfo(dtype).max)  # Every bit is set.
    colour, number = black + 2 * white.astype(dtype), np.arange(1, 1 + size * size)[:, None]
    row, column = np.divmod(number - 1, size)
    is_inside = {-size: row > 0, size: row < size - 1, -1: column > 0, 1: column < size - 1}
    beside = {
        step: jnp.where(is_inside[step], at, none) for step, at in _beside(colour, size).items()
    }
    walls = {step: (other != colour) * none for step, other in beside.items()}

    def spread(least: Array) -> Array:
        for step, other in _beside(least, size).items():
            least = jnp.minimum(least, other | walls[step])
        return least

    def spread_twice(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        once = spread(carry[0])
        twice = spread(once)
        return twice, jnp.max(once ^ twice) > 0

    def count_ends(bounds: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        """Finds the first and last liberty between the bounds, and counts them."""
        after, before = bounds
        least = jnp.full((2, *colour.shape), none)  # The last liberty is kept inverted.
        for step, other in beside.items():
            point = (number + step).astype(dtype)
            is_liberty = (colour > 0) & (other == 0) & (after < point) & (point < before)
            least = jnp.where(is_liberty, jnp.minimum(least, np.stack([point, ~point])), least)
        with jax.named_scope("chains"):
            begun = least, jnp.bool(True)
            least = jax.lax.while_loop(lambda carry: carry[1], spread_twice, begun)[0]
        first, last = least[0], ~least[1]
        return (first, last), (first <= last).astype(jnp.int8) + (first < last)

    unbounded = jnp.zeros_like(colour), jnp.full_like(colour, none)
    outer, inner = jax.lax.scan(count_ends, unbounded, length=2)[1]
    return (outer + inner).T.reshape(*stones.shape[:-2], size, size)


@count.def_vmap
def _count_batch(batch_size: int, is_batched: list[bool], stones: Array) -> tuple[Array, bool]:
    return count(stones), True  # The boards share one loop, as in `bitboard.flood`.


def _beside(values: Array, size: int) -> dict[int, Array]:
    """The values at each point's four neighbours, by their offset. [..., points, boards]."""
    # All four share one padded copy, because a CPU is 20 times slower with a pad for each.
    padded = jnp.pad(values, [(0, 0)] * (values.ndim - 2) + [(size, size), (0, 0)])
    return {step: padded[..., size + step :, :][..., : size**2, :] for step in (-size, size, -1, 1)}
