"""What every network returns."""

from typing import Any

import jax.numpy as jnp
from flax import struct
from jax import Array


class Prediction(struct.PyTreeNode):
    """A network's view of B positions, for the side to move. An output left None isn't trained."""

    policy_logits: Array  # [B, size * size + 1]; illegal moves needn't be masked
    value_logit: Array  # [B]; its tanh is the expected result
    ownership_logits: Array | None = None  # [B, size, size]; its tanh is 1 in the mover's area
    score: Array | None = None  # [B]; the mover's final lead in points, komi included
    extra: dict[str, Array] = struct.field(default_factory=dict)  # [B, ...] for any further heads

    @property
    def value(self) -> Array:
        """The expected result, from -1 (a loss) to 1 (a win). [B]."""
        return jnp.tanh(self.value_logit)


def for_search(seen: Prediction) -> tuple[Any, ...]:
    """Policy logits [B, actions], values [B], scores [B] and ownership [B, size, size].

    The last two are None if the network has no such head.
    """
    ownership = None if seen.ownership_logits is None else jnp.tanh(seen.ownership_logits)
    return seen.policy_logits, seen.value, seen.score, ownership
