"""The tree laid out for many games that each add one leaf a step, as in self-play.

Gathers and scatters are slow on a TPU, and each level of `tree.py` takes a dozen. Here a move's
statistics lie in the row of the node that it leads to, and a level is a few sweeps over the rows.
That suits any rule that tries new moves in the order of their priors. Noise changes that order at
the root, so the root alone keeps statistics for every move.

B is the number of games, A of actions, and N of nodes.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import position as rules
from zero.go.position import Position
from zero.runtime.packing import Packed, pack
from zero.search import columns
from zero.search.columns import Tree
from zero.search.config import SearchConfig
from zero.search.evaluation import ILLEGAL, Evaluation, Evaluator, by_the_rules, split_outputs
from zero.search.selection import Plan, Rule, argmax, rule_for
from zero.search.tree import NONE, Edges, new_edges

ROOT = 0


class Untried(NamedTuple):
    """A node's likeliest move among those that it hasn't tried."""

    action: Array
    log_prior: Array  # ILLEGAL once the node has tried every move
    others: Array  # the total prior of the untried moves after this one


class Nodes(NamedTuple):
    """Each is [N, B]. The first five describe the move that led to the node, for its mover."""

    parent: Array  # NONE for the root's children, which `Trees.children` lists
    mover_sign: Array
    log_prior: Array
    visits: Array
    total: Array
    network_value: Array
    untried: Untried


class Trees(NamedTuple):
    """Simulation n makes node n, so that every game writes the same row."""

    root: Edges  # [B, A]
    children: Array  # int32[B, A]: the root's child by each move, or ROOT where it has none
    nodes: Nodes
    table: Packed[tuple[Position, Array]]  # [N * B]: each node's position and log priors [A]


class Leaf(NamedTuple):
    """The position that each game evaluates next, and the way to it."""

    position: Position
    first: Array  # int32[B]: the move taken at the root
    parent: Array  # int32[B]
    path: Array  # bool[N, B]: the nodes below the root, down to the parent
    log_prior: Array  # float32[B]: of the move from the parent
    is_past_end: Array  # bool[B]: the parent is a finished game


class AtRoot(NamedTuple):
    """What the evaluator said of the roots, beyond what the trees hold."""

    lead: Array | None  # float32[B]
    ownership: Array | None  # float32[B, size, size]


_Carry = tuple[Trees, Leaf, AtRoot]


def unevaluated_root(positions: Position) -> Edges:
    """The root's edges before its evaluation, which show only the legal moves."""
    logits = jnp.where(jax.vmap(rules.legal_actions)(positions), 0.0, ILLEGAL)
    return new_edges(Evaluation(logits, jnp.zeros(len(logits)))).replace(log_prior=logits)


def search(
    evaluate: Evaluator, config: SearchConfig, positions: Position, plan: Plan
) -> tuple[Trees, AtRoot]:
    """Runs `config.simulations` simulations in every game.

    The roots are the leaves of step 0, so the program holds only one copy of the network.
    """

    def step(number: Array, carry: _Carry) -> _Carry:
        trees, leaf, at_root = carry
        seen, ownership = split_outputs(evaluate(leaf.position))
        evaluation = by_the_rules(config, leaf.position, seen)
        trees = _back_up(trees, leaf, new_edges(evaluation), number)
        at_root = _if(number == ROOT, AtRoot(evaluation.lead, ownership), at_root)
        return *_select(rule_for(config), trees, plan), at_root

    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(evaluate, positions))
    blank, ownership = split_outputs(zeros)
    begun = *_plant(positions, config.simulations + 1), AtRoot(blank.lead, ownership)
    trees, _, at_root = jax.lax.fori_loop(0, config.simulations + 1, step, begun)
    return trees, at_root


def _plant(positions: Position, capacity: int) -> tuple[Trees, Leaf]:
    """Empty trees, and their roots as the first leaves."""
    root = unevaluated_root(positions)
    reals = jnp.zeros((capacity, len(root.visits)))
    counts = reals.astype(jnp.int32)
    trees = Trees(
        root=root,
        children=jnp.full_like(root.visits, ROOT),
        nodes=Nodes(
            counts + NONE, reals, reals, counts, reals, reals, Untried(counts, reals, reals)
        ),
        table=columns.table(pack((positions, root.log_prior)), capacity),
    )
    nowhere, no_path = counts[0] + NONE, counts.astype(bool)
    return trees, Leaf(positions, nowhere, nowhere, no_path, reals[0], no_path[0])


def _select(rule: Rule, trees: Trees, plan: Plan) -> tuple[Trees, Leaf]:
    """Descends to an untried move in every game, plays it, and marks it as tried."""
    nodes = trees.nodes
    first = jax.vmap(rule.select_at_root)(trees.root, plan)
    node, path = _descend(rule, nodes, jnp.sum(trees.children, axis=1, where=_marks(trees, first)))
    move = columns.pick(nodes.untried, node)
    before, log_priors = columns.read_rows(trees.table, node).unpack()
    after = jax.vmap(rules.play)(before, jnp.where(node == ROOT, first, move.action))
    is_past_end = rules.is_terminal(before) & (node != ROOT)
    following = jax.vmap(_next_untried)(move, log_priors)
    untried = columns.put(nodes.untried, jnp.where(is_past_end, NONE, node), following)
    leaf = Leaf(after, first, node, path, move.log_prior, is_past_end)
    return trees._replace(nodes=nodes._replace(untried=untried)), leaf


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
    """[N, B]: a tried move is in its child's row, and the next to try is in the node's own."""
    is_child = nodes.parent == node
    untried = jnp.where(columns.marks(is_child, node), nodes.untried.log_prior, ILLEGAL)
    return Edges(
        log_prior=jnp.where(is_child, nodes.log_prior, untried),
        visits=jnp.where(is_child, nodes.visits, 0),
        total=jnp.where(is_child, nodes.total, 0),
        pending=jnp.zeros_like(is_child, jnp.int16),
        network_value=columns.pick(nodes.network_value, node),
    )


def _back_up(trees: Trees, leaf: Leaf, edges: Edges, number: Array) -> Trees:
    """Makes the leaf node `number`, with these `edges`, and adds its value along its path."""
    root, nodes = trees.root, trees.nodes
    # A finished game counts its result again, and the new node has no parent.
    result = columns.pick(nodes.network_value, leaf.parent)
    value = jnp.where(leaf.is_past_end, result, -edges.network_value)  # for the parent's mover
    new = Nodes(
        parent=jnp.where(leaf.is_past_end | (leaf.parent == ROOT), NONE, leaf.parent),
        mover_sign=-rules.mover_sign(leaf.position),
        log_prior=leaf.log_prior,
        visits=jnp.int32(0),
        total=jnp.float32(0),
        network_value=edges.network_value,
        untried=jax.vmap(_likeliest)(edges.log_prior),
    )
    nodes = columns.put(nodes, number, new)
    path = leaf.path | columns.marks(leaf.path, number)
    values = nodes.mover_sign * new.mover_sign * value  # [N, B], each for its own mover
    is_first = _marks(trees, leaf.first)
    # The root's own row holds the value for the opponent of its mover.
    root = root.replace(
        visits=root.visits + is_first, total=root.total - is_first * values[0, :, None]
    )
    return Trees(
        root=_if(number == ROOT, edges, root),
        children=jnp.where(is_first & (leaf.parent == ROOT)[:, None], number, trees.children),
        nodes=nodes._replace(visits=nodes.visits + path, total=nodes.total + path * values),
        table=columns.write_rows(trees.table, number, pack((leaf.position, edges.log_prior))),
    )


def _likeliest(log_priors: Array) -> Untried:
    action = argmax(log_priors)
    others = jnp.sum(jnp.exp(log_priors), where=jnp.arange(len(log_priors)) != action)
    return Untried(action, log_priors.max(), others)


def _next_untried(tried: Untried, log_priors: Array) -> Untried:
    is_tied = (log_priors == tried.log_prior) & (jnp.arange(len(log_priors)) > tried.action)
    return _likeliest(jnp.where((log_priors < tried.log_prior) | is_tied, log_priors, ILLEGAL))


def _marks(trees: Trees, action: Array) -> Array:
    """Each game's `action` among the root's moves, bool[B, A]."""
    return jnp.arange(trees.children.shape[1]) == action[:, None]


def _if(condition: Array, then: Tree, otherwise: Tree) -> Tree:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), then, otherwise)
