"""The tree laid out for many games at one leaf a step, as self-play searches.

A TPU pays dearly for each gather and scatter, and a level of `tree.py` takes a dozen. Here a
move's statistics lie in the row of the node that it leads to, and a level is a few sweeps of the
rows. That serves any rule that prefers untried moves in the order of their priors. Only the root,
where noise changes that order, keeps statistics for every move.

B is the games, A the actions, and N the nodes.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import position as rules
from zero.go.position import Position
from zero.runtime.packing import Packed, pack
from zero.search import columns
from zero.search.config import SearchConfig
from zero.search.evaluation import ILLEGAL, Evaluation, Evaluator, Known, judge
from zero.search.selection import Plan, Rule, argmax, rule_for
from zero.search.tree import NONE, Edges, new_edges

ROOT = 0


class Untried(NamedTuple):
    """A node's likeliest move among those that it hasn't tried."""

    action: Array
    log_prior: Array  # ILLEGAL once it has tried them all
    others: Array  # the prior of the untried moves after this one


class Nodes(NamedTuple):
    """Each is [N, B]. The first five are of the move that led to the node, for its mover."""

    parent: Array  # NONE for the root's children, which `SlimTrees.children` lists
    mover_sign: Array
    log_prior: Array
    visits: Array
    total: Array
    network_value: Array
    untried: Untried


class SlimTrees(struct.PyTreeNode):
    """Simulation n makes node n, so that every game writes the same row."""

    root: Edges  # [B, A]
    children: Array  # int32[B, A]: the root's, or ROOT where it has none
    nodes: Nodes
    table: Packed[tuple[Position, Array, Array | None]]  # [N * B]: position, log priors [A], lead

    def known_after(self, action: Array) -> Known:
        """The root's child by `action`, int32[B], or else the root."""
        child = _child(self, action)
        position, logits, lead = columns.read_rows(self.table, child).unpack()
        value = columns.pick(self.nodes.network_value, child)
        return Known(position, Evaluation(logits, value, lead))


def plant(positions: Position, evaluation: Evaluation, capacity: int) -> SlimTrees:
    root = new_edges(evaluation)
    reals = jnp.zeros((capacity, len(root.visits)))
    counts = reals.astype(jnp.int32)
    untried = Untried(counts, reals, reals)
    return SlimTrees(
        root=root,
        children=jnp.full_like(root.visits, ROOT),
        nodes=Nodes(counts + NONE, reals, reals, counts, reals, reals + evaluation.value, untried),
        table=columns.table(
            pack((positions, root.log_prior, evaluation.with_lead().lead)), capacity
        ),
    )


def simulate(
    evaluate: Evaluator, config: SearchConfig, trees: SlimTrees, plan: Plan, number: Array
) -> SlimTrees:
    """Runs simulation `number`, counted from 1, in every game."""
    rule, nodes = rule_for(config), trees.nodes
    first = jax.vmap(rule.select_at_root)(trees.root, plan)
    node, path = _descend(rule, nodes, _child(trees, first))

    move = columns.pick(nodes.untried, node)
    before, log_priors, _ = columns.read_rows(trees.table, node).unpack()
    after = jax.vmap(rules.play)(before, jnp.where(node == ROOT, first, move.action))
    judged = judge(evaluate, config, after).with_lead()
    leaf = new_edges(judged)

    # A game that was over already counts its result again, and the new row hangs from nothing.
    is_over = rules.is_terminal(before) & (node != ROOT)
    value = jnp.where(is_over, columns.pick(nodes.network_value, node), -leaf.network_value)
    parent, sign = jnp.where(is_over | (node == ROOT), NONE, node), rules.mover_sign(before)
    following = jax.vmap(_after)(move, log_priors)
    new = Nodes(
        parent=parent,
        mover_sign=sign,
        log_prior=move.log_prior,
        visits=jnp.int32(0),
        total=jnp.float32(0),
        network_value=leaf.network_value,
        untried=jax.vmap(_likeliest)(leaf.log_prior),
    )
    nodes = nodes._replace(untried=columns.put(nodes.untried, parent, following))
    is_first = _marks(trees, first)
    trees = trees.replace(
        children=jnp.where(is_first & (node == ROOT)[:, None], number, trees.children),
        nodes=columns.put(nodes, number, new),
        table=columns.write_rows(trees.table, number, pack((after, leaf.log_prior, judged.lead))),
    )
    return _back_up(trees, is_first, path | columns.marks(path, number), value * sign)


def _descend(rule: Rule, nodes: Nodes, start: Array) -> tuple[Array, Array]:
    """The node at which each game tries a new move, [B], and the nodes on the way, bool[N, B].

    A game that has arrived chooses its own node again, so it stays there while others go on.
    """

    def step(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        node, path, _ = carry
        unlisted = columns.pick(nodes.untried.others, node)
        below = jax.vmap(rule.select, in_axes=-1)(_edges(nodes, node), unlisted)
        return below, path | columns.marks(path, node), jnp.any(below != node)

    begun = start, jnp.zeros_like(nodes.parent, bool), jnp.any(start != ROOT)
    return jax.lax.while_loop(lambda carry: carry[2], step, begun)[:2]


def _edges(nodes: Nodes, node: Array) -> Edges:
    """[N, B]: the tried moves in their nodes' rows, and the next to try in the node's own."""
    is_child = nodes.parent == node
    untried = jnp.where(columns.marks(is_child, node), nodes.untried.log_prior, ILLEGAL)
    return Edges(
        log_prior=jnp.where(is_child, nodes.log_prior, untried),
        visits=jnp.where(is_child, nodes.visits, 0),
        total=jnp.where(is_child, nodes.total, 0),
        pending=jnp.zeros_like(is_child, jnp.int16),
        network_value=columns.pick(nodes.network_value, node),
    )


def _back_up(trees: SlimTrees, is_first: Array, path: Array, for_black: Array) -> SlimTrees:
    root, nodes = trees.root, trees.nodes
    values = nodes.mover_sign * for_black  # [N, B]; node 1 is always a child of the root
    return trees.replace(
        root=root.replace(
            visits=root.visits + is_first, total=root.total + is_first * values[1, :, None]
        ),
        nodes=nodes._replace(visits=nodes.visits + path, total=nodes.total + path * values),
    )


def _likeliest(log_priors: Array) -> Untried:
    action = argmax(log_priors)
    others = jnp.sum(jnp.exp(log_priors), where=jnp.arange(len(log_priors)) != action)
    return Untried(action, log_priors.max(), others)


def _after(tried: Untried, log_priors: Array) -> Untried:
    is_tied = (log_priors == tried.log_prior) & (jnp.arange(len(log_priors)) > tried.action)
    return _likeliest(jnp.where((log_priors < tried.log_prior) | is_tied, log_priors, ILLEGAL))


def _marks(trees: SlimTrees, action: Array) -> Array:
    """Each game's `action` among the root's moves, bool[B, A]."""
    return jnp.arange(trees.children.shape[1]) == action[:, None]


def _child(trees: SlimTrees, action: Array) -> Array:
    return jnp.sum(trees.children, axis=1, where=_marks(trees, action))
