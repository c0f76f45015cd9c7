"""Every chain's liberties at once, counted up to four."""

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import bitboard

_NONE = 1000  # More than any point's number.


def count(stones: Array) -> Array:
    """int[size, size] from uint32[2, size]: 0 at an empty point, and 4 for four or more.

    Each chain finds its first and last liberty in reading order, and then the first and last of
    those that lie between them.
    """
    size = stones.shape[-1]
    black, white = bitboard.unpack(stones).reshape(2, -1)
    colour, number = black + 2 * white.astype(jnp.int16), jnp.arange(size * size, dtype=jnp.int16)
    row, column = jnp.divmod(number, size)
    is_inside = {-size: row > 0, size: row < size - 1, -1: column > 0, 1: column < size - 1}
    beside = {step: jnp.where(inside, _at(colour, step), -1) for step, inside in is_inside.items()}

    def ends(after: Array | int, before: Array | int) -> tuple[Array, Array]:
        def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            least = carry[0]
            for step, other in beside.items():
                least = jnp.where(other == colour, jnp.minimum(least, _at(least, step)), least)
            return least, jnp.any(least != carry[0])

        least = jnp.full((2, size * size), _NONE, jnp.int16)  # The last is kept negated.
        for step, other in beside.items():
            point = number + step
            is_liberty = (colour > 0) & (other == 0) & (after < point) & (point < before)
            least = jnp.where(is_liberty, jnp.minimum(least, jnp.stack([point, -point])), least)
        with jax.named_scope("chains"):
            least = jax.lax.while_loop(lambda carry: carry[1], spread, (least, jnp.bool(True)))[0]
        return least[0], -least[1]

    outer = ends(-1, _NONE)
    counts = [jnp.sign(last - first) + 1 for first, last in (outer, ends(*outer))]
    return (counts[0] + counts[1]).reshape(size, size)


def _at(values: Array, step: int) -> Array:
    return jnp.roll(values, -step, axis=-1)
