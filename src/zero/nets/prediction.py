"""What every network returns."""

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


def for_search(seen: Prediction) -> tuple[Array, ...]:
    """Policy logits [B, actions], values [B], and any scores [B]."""
    return seen.policy_logits, seen.value, *([] if seen.score is None else [seen.score])
