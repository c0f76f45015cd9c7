"""What every network returns."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array


class Prediction(struct.PyTreeNode):
    """A batch of B positions as judged for the side to move. A head left as None isn't trained."""

    policy_logits: Array  # [B, size * size + 1]; illegal moves needn't be masked
    value_logit: Array  # [B]; its tanh is the expected result
    ownership_logits: Array | None = None  # [B, size, size]; tanh is 1 for the mover's area
    score: Array | None = None  # [B]; the mover's final lead in points, komi included
    later_logits: Array | None = None  # [B, moves, size * size + 1]: of the moves after the next

    @property
    def value(self) -> Array:
        """The expected result, from -1 (a loss) to 1 (a win). [B]."""
        return jnp.tanh(self.value_logit)


def moves_alone(point_logits: Array) -> Prediction:
    """Of a network that has no value, and never passes by choice. It is given [B, size * size]."""
    lowest = jax.lax.stop_gradient(point_logits.min(axis=1))
    return Prediction(jnp.column_stack([point_logits, lowest - 10]), jnp.zeros(len(lowest)))


def for_search(seen: Prediction) -> tuple[Array, ...]:
    """Policy logits [B, actions], values [B], and any scores [B]."""
    return seen.policy_logits, seen.value, *([] if seen.score is None else [seen.score])
