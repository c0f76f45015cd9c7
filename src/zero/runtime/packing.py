"""A batch of pytrees as one array, with a row of words for each.

One gather then fetches a whole item. Otherwise a TPU would make a gather for each field, and would
first copy the whole of any field whose layout doesn't suit it.
"""

import math
from typing import Any, Generic, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.experimental.layout import Layout, with_layout_constraint

from zero.runtime import devices

Item = TypeVar("Item")


class Packed(struct.PyTreeNode, Generic[Item]):
    words: Array  # uint32[..., words]
    structure: Any = struct.field(pytree_node=False)
    fields: tuple[jax.ShapeDtypeStruct, ...] = struct.field(pytree_node=False)  # of one item

    def unpack(self) -> Item:
        batch, leaves, start = self.words.shape[:-1], [], 0
        for field in self.fields:
            end = start + math.ceil(field.size * field.dtype.itemsize / 4)
            values = self.words[..., start:end].view(field.dtype)[..., : field.size]
            leaves.append(values.reshape(*batch, *field.shape))
            start = end
        return jax.tree.unflatten(self.structure, leaves)


def pack(items: Item, axes: int = 1, multiple: int = 1) -> Packed[Item]:
    """The first `axes` axes are the batch. Rows are padded to a `multiple` of words."""
    leaves, structure = jax.tree.flatten(items)
    parts = [
        _padded(leaf.reshape(*leaf.shape[:axes], -1), 4 // leaf.dtype.itemsize).view(jnp.uint32)
        for leaf in leaves
    ]
    fields = tuple(jax.ShapeDtypeStruct(leaf.shape[axes:], leaf.dtype) for leaf in leaves)
    return Packed(_padded(jnp.concatenate(parts, axis=-1), multiple), structure, fields)


def _padded(rows: Array, multiple: int) -> Array:
    return jnp.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, -rows.shape[-1] % multiple)])


def laid_out(rows: Array, order: tuple[int, ...]) -> Array:
    """Fixes the order of the axes in a TPU's memory, outermost first.

    Use it on rows that come from a large table or go into one. Otherwise the compiler transposes
    the whole table to suit the arithmetic on those rows, and then transposes it back.
    """
    return with_layout_constraint(rows, Layout(order)) if devices.platform() == "tpu" else rows
