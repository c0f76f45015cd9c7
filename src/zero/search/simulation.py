"""One step of a search: K simulations in each of B games descend, are evaluated, and back up.

The loops here are written over the whole batch. Under `vmap`, a loop would copy every tree at
every level, to keep the games that had finished as they were.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import position as rules
from zero.go.position import Position
from zero.search import mixed
from zero.search import tree as trees
from zero.search.config import MixedSearchConfig, SearchConfig
from zero.search.evaluation import Evaluator, judge
from zero.search.selection import Plan, Rule, rule_for
from zero.search.tree import NONE, Edges, Tree


class Walkers(struct.PyTreeNode):
    """A game's K simulations, each on the edge `action` of `node`."""

    node: Array  # int32[K]
    action: Array  # int32[K]
    is_walking: Array  # bool[K]


def simulate(
    evaluate: Evaluator, config: SearchConfig, tree: Tree, plan: Plan, is_wanted: Array
) -> Tree:
    """Runs the simulations that `is_wanted`, bool[K], picks: one network call for all games."""
    rule = rule_for(config)
    tree, walkers = jax.vmap(functools.partial(_leave_root, rule, is_wanted))(tree, plan)
    tree, leaves = _while_walking(functools.partial(_descend, rule), tree, walkers)

    parents = jax.vmap(_parents)(tree, leaves.node)
    positions = jax.vmap(jax.vmap(rules.play))(parents, leaves.action)  # [B, K, ...]
    flat = jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2), positions)

    def by_game(judged: Any) -> Any:
        return jax.tree.map(lambda x: x.reshape(*leaves.node.shape, *x.shape[1:]), judged)

    # Walkers that meet on one edge all count its value, but make one node.
    is_first = is_wanted & ~jax.vmap(_shares_edge)(leaves)
    sign, valued = rules.mover_sign(positions), None
    if isinstance(config, MixedSearchConfig):
        judges = cast(mixed.Judges, evaluate)
        tree, verdicts = _judge_mixed(judges, config, tree, plan, leaves, flat, is_first.ravel())
        evaluations, is_new, is_valued, value = by_game(verdicts)
        valued = is_valued, evaluations.value * sign
    else:
        evaluations = by_game(judge(evaluate, config, flat))
        is_new, value = is_first & ~rules.is_terminal(positions), evaluations.value
    tree = jax.vmap(trees.add_nodes)(
        tree, leaves.node, leaves.action, positions, evaluations, is_new
    )

    leads = None if evaluations.lead is None else trees.lead_moments(positions, evaluations.lead)
    walkers = leaves.replace(is_walking=jnp.broadcast_to(is_wanted, leaves.node.shape))
    return _while_walking(_back_up, tree, walkers, value * sign, leads, valued)[0]


def _judge_mixed(
    judges: mixed.Judges,
    config: MixedSearchConfig,
    tree: Tree,
    plan: Plan,
    leaves: Walkers,
    positions: Position,
    is_first: Array,
) -> tuple[Tree, mixed.Verdicts]:
    games = jnp.arange(len(tree.root))
    edges = jax.tree.map(
        lambda tally: tally[games[:, None], leaves.node, leaves.action].ravel(),
        tree.edges.replace(network_value=None),
    )
    so_far = tree.edges.visits[games, tree.root].sum()  # Gives each step rollouts of its own.
    key = jax.random.fold_in(jax.random.key(jnp.sum(jnp.asarray(plan.seed))), so_far)
    found = mixed.judge_leaves(judges, config, positions, edges, is_first, key, tree.replies)
    if tree.replies is not None:
        logits = found.evaluations.logits
        replies = judges.with_replies(tree.replies, positions, logits, found.is_expanded)
        tree = tree.replace(replies=replies)
    return tree, found


def _while_walking(
    step: Callable[..., tuple[Tree, Walkers]], tree: Tree, walkers: Walkers, *loads: Any
) -> tuple[Tree, Walkers]:
    return jax.lax.while_loop(
        lambda carry: jnp.any(carry[1].is_walking),
        lambda carry: jax.vmap(step)(*carry, *loads),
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
    """Moves walkers down a level, until each is on an edge with no child.

    Of those that would enter one node, only the first does. So each sees the virtual losses of
    all before it, just as if they had gone down one by one.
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


def _parents(tree: Tree, nodes: Array) -> Position:
    # A lone row would be read lazily, while its child is written, and XLA would copy the tree
    # to allow that. So one more is fetched.
    return jax.tree.map(lambda array: array[:-1], tree.position(jnp.append(nodes, tree.root)))


def _shares_edge(walkers: Walkers) -> Array:
    """Whether an earlier walker is on the same edge, bool[K]."""
    node, action = walkers.node, walkers.action
    return jnp.tril((node[:, None] == node) & (action[:, None] == action), -1).any(axis=1)


def _back_up(
    tree: Tree,
    walkers: Walkers,
    for_black: Array,
    leads: Array | None,
    valued: tuple[Array, Array] | None,
) -> tuple[Tree, Walkers]:
    """Adds each walker's value to its edge, and moves it up a level.

    `valued` is for the 2016 search's second tally: which walkers bring it a value, and Black's.
    """
    node, action, counts = walkers.node, walkers.action, walkers.is_walking
    sign = rules.mover_sign(tree.position(node))
    edges: Edges = tree.edges.replace(
        visits=tree.edges.visits.at[node, action].add(counts),
        total=tree.edges.total.at[node, action].add(counts * for_black * sign),
        pending=tree.edges.pending.at[node, action].subtract(counts.astype(jnp.int16)),
    )
    if valued is not None:
        brings = counts & valued[0]
        edges = edges.replace(
            value_visits=edges.value_visits.at[node, action].add(brings),
            value_total=edges.value_total.at[node, action].add(brings * valued[1] * sign),
        )
    if tree.leads is not None and leads is not None:
        tree = tree.replace(leads=tree.leads.at[node].add(counts[:, None] * leads))
    above = Walkers(tree.parents[node], tree.actions[node], counts & (node != tree.root))
    return tree.replace(edges=edges), above
