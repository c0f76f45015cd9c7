"""Sets of points as `uint32[..., size]`: one word a row, bit `c` for column `c`.

Everything is shifts and masks, because a TPU runs gathers and scatters badly.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap


def pack(grid: Array) -> Array:
    """bool[..., size, size] to uint32[..., size]."""
    columns = jnp.arange(grid.shape[-1], dtype=jnp.uint32)
    return jnp.sum(grid.astype(jnp.uint32) << columns, axis=-1, dtype=jnp.uint32)


def unpack(points: Array) -> Array:
    """uint32[..., size] to bool[..., size, size]."""
    columns = jnp.arange(points.shape[-1], dtype=jnp.uint32)
    return (points[..., None] >> columns) & 1 == 1


def unpack_planes(points: Array) -> Array:
    """uint32[planes, size] to bool[size, size, planes], the layout that convolutions read."""
    columns = jnp.arange(points.shape[-1], dtype=jnp.uint32)
    # Without the barrier, XLA transposes each word again for every bit of it.
    rows = jax.lax.optimization_barrier(points.T)
    return (rows[:, None, :] >> columns[:, None]) & 1 == 1


def single(action: Array, size: int) -> Array:
    """The point of an action, uint32[size]. Empty for a pass, or any action off the board."""
    row, column = jnp.divmod(action, size)
    return jnp.where(jnp.arange(size) == row, jnp.uint32(1) << column.astype(jnp.uint32), 0)


def first(points: Array) -> Array:
    """The first point of uint32[size] in reading order, as a set."""
    size = points.shape[-1]
    return jnp.where(jnp.arange(size) == jnp.argmax(points != 0), points & -points, 0)


def complement(points: Array) -> Array:
    return points ^ jnp.uint32((1 << points.shape[-1]) - 1)


def count(points: Array) -> Array:
    """The number of points, int32[...]."""
    return jnp.sum(jax.lax.population_count(points), axis=-1, dtype=jnp.int32)


def union(sets: Array) -> Array:
    """uint32[n, size] to uint32[size]."""
    return jnp.bitwise_or.reduce(sets, axis=0)


def shifts(points: Array) -> tuple[Array, Array, Array, Array]:
    """The points moved up, down, left and right. The last may hold bits beyond the edge."""
    edge = jnp.zeros_like(points[..., :1])
    up = jnp.concatenate([points[..., 1:], edge], axis=-1)
    down = jnp.concatenate([edge, points[..., :-1]], axis=-1)
    return up, down, points >> 1, points << 1


def adjacent(points: Array, among: Array) -> Array:
    """The points of `among` that are next to one of `points`."""
    up, down, left, right = shifts(points)
    return (up | down | left | right) & among


@custom_vmap
@jax.named_scope("flood")
def flood(seeds: Array, within: Array) -> Array:
    """The points of `within` connected to `seeds`, a subset of it with the same shape."""
    # Transposed, a row of every set lies in one vector, and no shift crosses its lanes.
    start, mask = seeds.T, within.T

    def spread(reached: Array) -> Array:
        padded = jnp.pad(reached, [(1, 1)] + [(0, 0)] * (reached.ndim - 1))
        reached |= (padded[2:] | padded[:-2] | reached >> 1) & mask
        # The carry of an addition runs to the right-hand end of a row of points at once.
        return reached | ((mask + reached) ^ mask) & mask

    def spread_twice(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        once = spread(carry[0])
        twice = spread(once)
        return twice, jnp.any(union(once ^ twice) != 0)

    reached, _ = jax.lax.while_loop(lambda carry: carry[1], spread_twice, (start, jnp.bool(True)))
    return reached.T


@flood.def_vmap
def _flood_batch(
    batch_size: int, is_batched: list[bool], seeds: Array, within: Array
) -> tuple[Array, bool]:
    # A finished flood stays as it is, so the batch can share one loop. The default rule
    # would select between each board's old and new value on every turn.
    return flood(*jnp.broadcast_arrays(seeds, within)), True
