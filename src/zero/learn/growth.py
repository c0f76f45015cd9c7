"""Puts a network's weights into a deeper or wider one, which then computes the same outputs."""

from typing import Any

import jax.numpy as jnp
from flax import traverse_util
from jax import Array

from zero.nets.layers import POOLED_INPUTS

Tree = dict[str, Any]


def transplant(kept: Tree, fresh: Tree) -> Tree:
    """What `kept` lacks stays fresh, and a fresh residual block is the identity.

    It serves an optimiser's moments too, which lie under the same names as their weights.
    """
    old, new = (traverse_util.flatten_dict(each, keep_empty_nodes=True) for each in (kept, fresh))
    for path, weights in new.items():
        if hasattr(weights, "shape") and hasattr(old.get(path), "shape"):
            new[path] = _widened(old[path], weights, POOLED_INPUTS.get(path[-2:], 1))
    return traverse_util.unflatten_dict(new)


def _widened(old: Array, fresh: Array, parts: int) -> Array:
    """New outputs begin fresh, and the old outputs give new inputs no weight.

    A kernel is [..., inputs, outputs], and its inputs are `parts` lists of the same channels.
    """
    if old.shape == fresh.shape:
        return old
    outputs = old.shape[-1]
    if old.ndim > 1:
        split = old.reshape(*old.shape[:-2], parts, -1, outputs)
        added = (fresh.shape[-2] - old.shape[-2]) // parts
        padded = jnp.pad(split, [(0, 0)] * (split.ndim - 2) + [(0, added), (0, 0)])
        old = padded.reshape(*fresh.shape[:-1], outputs)
    return jnp.concatenate([old, fresh[..., outputs:]], axis=-1)
