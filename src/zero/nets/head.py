"""A head is one thing that a network learns to predict. `learn/heads.py` has the standard ones."""

import dataclasses
from collections.abc import Callable
from typing import Any

from flax import struct
from jax import Array

from zero.go.position import Position
from zero.nets.prediction import Prediction


class Example(struct.PyTreeNode):
    """A position to learn from and how its game went on, all for the side to move.

    What the game doesn't tell is NaN: a resigned game has no ownership, for instance.
    """

    position: Position
    action: Array  # int32[]: the move that was played
    policy: Array  # [actions]: the search's policy, or else that move alone
    result: Array  # []: 1 for a win, 0 for a draw and -1 for a loss
    later_value: Array  # []: a decaying mean of the later searches' values, or else the result
    ownership: Array  # [size, size]: 1 in the mover's final area and -1 in the opponent's
    score: Array  # []: the final lead in points, komi included
    weight: Array  # []: what its losses are multiplied by
    later_actions: Array | None = None  # int32[moves], in a data set: -1 past the game's end


@dataclasses.dataclass(frozen=True)
class Head:
    """The loss gains `weight` times the mean of `loss(prediction, targets)`.

    `target` makes the target of one `Example`: an array, or a pytree of them. An example whose
    target holds a NaN is left out. `symmetry(target, number)` turns that target with the board,
    and is None for one that doesn't turn. `loss` takes a batch and returns [B, ...].
    """

    name: str
    _: dataclasses.KW_ONLY
    target: Callable[[Example], Any]
    symmetry: Callable[[Any, Array], Any] | None
    loss: Callable[[Prediction, Any], Array]
    weight: float = 1.0
    # Further figures to log. Each is [B, ...], and is averaged as the loss is.
    metrics: Callable[[Prediction, Any], dict[str, Array]] | None = None
