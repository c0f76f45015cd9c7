"""Arrays with a row for each of N nodes in each of B games, in layouts that suit a TPU.

A *column*, [N, B], holds a number for each node, and is read and written through masks. A
*table*, [N * B, words], holds a vector for each, and is read with one gather.
"""

from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from zero.runtime.packing import laid_out

Tree = TypeVar("Tree")  # any pytree of such arrays
# Arithmetic is fastest with the games side by side, and a gather with whole rows.
_GAMES_LAST, _GAMES_FIRST = (1, 0), (0, 1)


def marks(column: Array, node: Array) -> Array:
    """Each game's `node`, int32[B] or one for all, as bool[N, B]."""
    return jnp.arange(len(column))[:, None] == node


def pick(columns: Tree, node: Array) -> Tree:
    """Each game's entry for its `node`, [B]."""
    return jax.tree.map(lambda column: jnp.sum(column, 0, where=marks(column, node)), columns)


def put(columns: Tree, node: Array, entries: Tree) -> Tree:
    """Sets each game's entry for its `node`. A node that is out of range changes nothing."""
    return jax.tree.map(lambda old, new: jnp.where(marks(old, node), new, old), columns, entries)


def table(like: Tree, capacity: int) -> Tree:
    """A table of zeros for `capacity` nodes, with rows shaped `like` these, [B, words]."""
    return jax.tree.map(lambda rows: jnp.tile(jnp.zeros_like(rows), (capacity, 1)), like)


def read_rows(tables: Tree, node: Array) -> Tree:
    """Each game's row for its `node`, [B, words]."""

    def read(table: Array) -> Array:
        index = node * len(node) + jnp.arange(len(node))
        rows = table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return laid_out(rows, _GAMES_LAST)

    return jax.tree.map(read, tables)


def write_rows(tables: Tree, node: Array, new: Tree) -> Tree:
    """Sets the same node in every game."""

    def write(table: Array, rows: Array) -> Array:
        rows = laid_out(laid_out(rows, _GAMES_LAST), _GAMES_FIRST)
        return jax.lax.dynamic_update_slice_in_dim(table, rows, node * len(rows), axis=0)

    return jax.tree.map(write, tables, new)
