"""Arrays with a row for each of N nodes in each of B games, kept as a TPU likes them.

A *column*, [N, B], holds a number for each node, and is read and written through masks. A
*table*, [N * B, words], holds a vector for each, and is read with one gather.
"""

from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental.layout import Layout, with_layout_constraint

from zero.runtime import devices

Columns = TypeVar("Columns")  # any pytree of them
_GAMES_LAST, _GAMES_FIRST = (1, 0), (0, 1)


def marks(column: Array, node: Array) -> Array:
    """Each game's `node`, int32[B] or one for all, as bool[N, B]."""
    return jnp.arange(len(column))[:, None] == node


def pick(columns: Columns, node: Array) -> Columns:
    """Each game's entry for its `node`, [B]."""
    return jax.tree.map(lambda column: jnp.sum(column, 0, where=marks(column, node)), columns)


def put(columns: Columns, node: Array, entries: Columns) -> Columns:
    """A node that is out of range changes nothing."""
    return jax.tree.map(lambda old, new: jnp.where(marks(old, node), new, old), columns, entries)


def table(first: Array, capacity: int) -> Array:
    """Of `capacity` nodes, of which the first has these rows, [B, words]."""
    games, words = first.shape
    return write_rows(jnp.zeros((capacity * games, words), first.dtype), 0, first)


def read_rows(table: Array, node: Array) -> Array:
    """Each game's row for its `node`, [B, words]."""
    index = node * len(node) + jnp.arange(len(node))
    rows = table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
    return _in_memory(rows, _GAMES_LAST)


def write_rows(table: Array, node: Array | int, rows: Array) -> Array:
    """Sets the same node in every game."""
    rows = _in_memory(_in_memory(rows, _GAMES_LAST), _GAMES_FIRST)
    return jax.lax.dynamic_update_slice_in_dim(table, rows, node * len(rows), axis=0)


def _in_memory(rows: Array, order: tuple[int, int]) -> Array:
    """Gathers want whole rows, and arithmetic wants the games side by side in a vector.

    Left to itself, the TPU's compiler turns the whole table for each, and not just these rows.
    """
    return with_layout_constraint(rows, Layout(order)) if devices.platform() == "tpu" else rows
