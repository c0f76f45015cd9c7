"""One step of a search: select K leaves in each of B games, expand and evaluate them, back up.

The loops here are written over the whole batch. Under `vmap`, a loop would copy every tree at
every level, in order to leave the games that had finished unchanged.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import position as rules
from zero.go.position import Position
from zero.search import tree as trees
from zero.search.expansion import Leaves, Outcomes
from zero.search.selection import Plan, Rule
from zero.search.tree import NONE, Tree


class Walkers(struct.PyTreeNode):
    """A game's K simulations, each on the edge `action` of `node`."""

    node: Array  # int32[K]
    action: Array  # int32[K]
    is_walking: Array  # bool[K]


class Selection(NamedTuple):
    """The simulations that are under way."""

    walkers: Walkers  # [B, K]: on the last edges of their paths, ready to walk back up
    leaves: Leaves


def select(rule: Rule, tree: Tree, plan: Plan, is_wanted: Array) -> tuple[Tree, Selection]:
    """Takes each simulation that `is_wanted`, bool[K], to a leaf, adding virtual losses."""
    tree, walkers = jax.vmap(functools.partial(_leave_root, rule, is_wanted))(tree, plan)
    tree, walkers = _while_walking(functools.partial(_descend, rule), tree, walkers)
    walkers = walkers.replace(is_walking=jnp.broadcast_to(is_wanted, walkers.node.shape))
    leaves = jax.vmap(_leaves)(tree, walkers)
    return tree, Selection(walkers, jax.tree.map(lambda x: jax.lax.collapse(x, 0, 2), leaves))


def back_up(tree: Tree, selection: Selection, outcomes: Outcomes) -> Tree:
    """Adds the expanded leaves to the tree, and each leaf's value to every edge on its path."""
    walkers = selection.walkers
    positions, (evaluations, is_expanded, statistics) = jax.tree.map(
        lambda x: x.reshape(*walkers.node.shape, *x.shape[1:]),  # [B, K, ...]
        (selection.leaves.positions, outcomes),
    )
    tree = jax.vmap(trees.add_nodes)(
        tree, walkers.node, walkers.action, positions, evaluations, is_expanded
    )
    black_values = evaluations.value * rules.mover_sign(positions)
    leads = None if evaluations.lead is None else trees.lead_moments(positions, evaluations.lead)
    return _while_walking(_ascend, tree, walkers, black_values, leads, statistics)[0]


def _while_walking(
    step: Callable[..., tuple[Tree, Walkers]], tree: Tree, walkers: Walkers, *arguments: Any
) -> tuple[Tree, Walkers]:
    return jax.lax.while_loop(
        lambda carry: jnp.any(carry[1].is_walking),
        lambda carry: jax.vmap(step)(*carry, *arguments),
        (tree, walkers),
    )


def _leave_root(rule: Rule, is_wanted: Array, tree: Tree, plan: Plan) -> tuple[Tree, Walkers]:
    root = tree.node(tree.root)

    def send(pending: Array, is_sent: Array) -> tuple[Array, Array]:
        action = rule.select_at_root(root.replace(pending=pending), plan)
        return pending + (is_sent & (jnp.arange(len(pending)) == action)), action

    pending, actions = jax.lax.scan(send, root.pending, is_wanted)
    edges = tree.edges.replace(pending=tree.edges.pending.at[tree.root].set(pending))
    is_walking = is_wanted & (tree.children[tree.root, actions] != NONE)
    return tree.replace(edges=edges), Walkers(
        jnp.full_like(actions, tree.root), actions, is_walking
    )


def _descend(rule: Rule, tree: Tree, walkers: Walkers) -> tuple[Tree, Walkers]:
    """Moves walkers down a level. A walker stops on an edge that has no child.

    If several would enter one node, only the first does so in this turn. Each therefore sees the
    virtual losses of all the earlier ones, just as if they had descended one by one.
    """
    child = tree.children[walkers.node, walkers.action]
    moves = walkers.is_walking & ~_shares_edge(walkers)
    chosen = jax.vmap(rule.select)(tree.node(child))
    node = jnp.where(moves, child, walkers.node)
    action = jnp.where(moves, chosen, walkers.action)
    pending = tree.edges.pending.at[node, action].add(moves.astype(jnp.int16))
    is_walking = walkers.is_walking & (tree.children[node, action] != NONE)
    return tree.replace(edges=tree.edges.replace(pending=pending)), Walkers(
        node, action, is_walking
    )


def _leaves(tree: Tree, walkers: Walkers) -> Leaves:
    edges, node, action = tree.edges, walkers.node, walkers.action
    return Leaves(
        positions=jax.vmap(rules.play)(_positions_at(tree, node), action),
        is_first=walkers.is_walking & ~_shares_edge(walkers),
        visits=edges.visits[node, action] + edges.pending[node, action],
        statistics=None if edges.statistics is None else edges.statistics[node, :, action],
    )


def _positions_at(tree: Tree, nodes: Array) -> Position:
    # XLA would read a single row lazily, while its child is being written, and would copy the
    # whole tree to allow that. Fetching one more row prevents it.
    return jax.tree.map(lambda array: array[:-1], tree.position(jnp.append(nodes, tree.root)))


def _shares_edge(walkers: Walkers) -> Array:
    """Whether an earlier walker is on the same edge, bool[K]."""
    node, action = walkers.node, walkers.action
    return jnp.tril((node[:, None] == node) & (action[:, None] == action), -1).any(axis=1)


def _ascend(
    tree: Tree, walkers: Walkers, black_values: Array, leads: Array | None, statistics: Array | None
) -> tuple[Tree, Walkers]:
    """N += 1 and W += v on each walker's edge, which sheds its virtual loss. Moves up a level."""
    node, action, counts = walkers.node, walkers.action, walkers.is_walking
    position, edges = tree.position(node), tree.edges
    edges = edges.replace(
        visits=edges.visits.at[node, action].add(counts),
        total=edges.total.at[node, action].add(counts * black_values * rules.mover_sign(position)),
        pending=edges.pending.at[node, action].subtract(counts.astype(jnp.int16)),
    )
    if edges.statistics is not None and statistics is not None:
        added = counts[:, None] * statistics[jnp.arange(len(node)), position.to_play]  # [K, S]
        edges = edges.replace(statistics=edges.statistics.at[node, :, action].add(added))
    if tree.leads is not None and leads is not None:
        tree = tree.replace(leads=tree.leads.at[node].add(counts[:, None] * leads))
    above = Walkers(tree.parents[node], tree.actions[node], counts & (node != tree.root))
    return tree.replace(edges=edges), above
