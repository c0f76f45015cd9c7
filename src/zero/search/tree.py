"""One game's search tree, as arrays with a row for each of N nodes. A is the actions.

Rows never move. The row of a dropped node goes back on a list of free rows, so changing the root
copies nothing. Callers `vmap` these functions.
"""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go.position import Position, mover_sign
from zero.search.evaluation import ILLEGAL, Evaluation

NONE = -1  # The child of an edge that has none. Finished games never become nodes.


class Edges(struct.PyTreeNode):
    """All that a selection rule knows of a node. Values are for its side to move."""

    log_prior: Array  # float32[A]: log P, or ILLEGAL
    visits: Array  # int32[A]: N
    total: Array  # float32[A]: W, the sum of the values that were backed up
    pending: Array  # int16[A]: simulations under way, each a virtual loss
    network_value: Array  # float32[]
    statistics: Array | None = None  # float32[S, A]: an `Expansion`'s own sums

    @property
    def legal(self) -> Array:
        return self.log_prior != ILLEGAL

    @property
    def values(self) -> Array:
        """Q = W / N, or 0 for an unvisited move."""
        return self.total / jnp.maximum(self.visits, 1)


class Tree(struct.PyTreeNode):
    edges: Edges  # [N, ...]
    positions: Position  # [N, ...]
    children: Array  # int32[N, A]
    parents: Array  # int32[N]: the root and free rows are their own parents
    actions: Array  # int32[N]: the move from the parent
    leads: Array | None  # float32[N, 3]: count, sum and sum of squares of Black's leads below
    root: Array  # int32[]
    rows: Array  # int32[N]: the `size` rows in use, then the free ones
    size: Array  # int32[]

    @property
    def capacity(self) -> int:
        return self.rows.shape[-1]

    @property
    def statistics(self) -> int:
        """S, the number of extra sums on each edge."""
        return 0 if self.edges.statistics is None else self.edges.statistics.shape[-2]

    def node(self, row: Array) -> Edges:
        return jax.tree.map(lambda array: array[row], self.edges)

    def position(self, row: Array) -> Position:
        return jax.tree.map(lambda array: array[row], self.positions)


def new_edges(evaluation: Evaluation, statistics: int = 0) -> Edges:
    """The edges of nodes that have just been evaluated, with any leading axes."""
    logits = evaluation.logits
    *leading, actions = logits.shape
    return Edges(
        log_prior=jnp.where(logits == ILLEGAL, ILLEGAL, jax.nn.log_softmax(logits)),
        visits=jnp.zeros(logits.shape, jnp.int32),
        total=jnp.zeros_like(logits),
        pending=jnp.zeros(logits.shape, jnp.int16),
        network_value=evaluation.value,
        statistics=jnp.zeros((*leading, statistics, actions)) if statistics else None,
    )


def lead_moments(position: Position, lead: Array) -> Array:
    """One evaluation's share of `Tree.leads`, [..., 3]."""
    return jnp.stack([jnp.ones_like(lead), lead * mover_sign(position), lead**2], axis=-1)


def plant(position: Position, evaluation: Evaluation, capacity: int, statistics: int = 0) -> Tree:
    """A tree that is only a root."""

    def rows_of(root: Array) -> Array:
        return jnp.broadcast_to(root, (capacity, *jnp.shape(root)))

    rows, lead = jnp.arange(capacity), evaluation.lead
    return Tree(
        edges=jax.tree.map(rows_of, new_edges(evaluation, statistics)),
        positions=jax.tree.map(rows_of, position),
        children=jnp.full((capacity, len(evaluation.logits)), NONE, jnp.int32),
        parents=rows,
        actions=jnp.zeros_like(rows),
        leads=None if lead is None else rows_of(lead_moments(position, lead)),
        root=jnp.int32(0),
        rows=rows,
        size=jnp.int32(1),
    )


def add_nodes(
    tree: Tree,
    parents: Array,
    actions: Array,
    positions: Position,
    evaluations: Evaluation,
    wanted: Array,
) -> Tree:
    """Adds a node beneath each of K edges that is `wanted`, as long as there is room.

    The wanted edges must differ.
    """
    places = tree.size + jnp.cumsum(wanted) - 1
    is_added = wanted & (places < tree.capacity)
    rows = jnp.where(is_added, tree.rows[places], tree.capacity)

    def write(array: Array, new: Array) -> Array:
        return array.at[rows].set(new, mode="drop")

    linked = jnp.where(is_added, parents, tree.capacity)
    children = write(tree.children, jnp.int32(NONE)).at[linked, actions].set(rows, mode="drop")
    if tree.leads is not None and evaluations.lead is not None:
        tree = tree.replace(leads=write(tree.leads, lead_moments(positions, evaluations.lead)))
    return tree.replace(
        edges=jax.tree.map(write, tree.edges, new_edges(evaluations, tree.statistics)),
        positions=jax.tree.map(write, tree.positions, positions),
        children=children,
        parents=write(tree.parents, parents),
        actions=write(tree.actions, actions),
        size=tree.size + jnp.sum(is_added),
    )


def reroot(tree: Tree, position: Position, evaluation: Evaluation) -> Tree:
    """Makes `position` the root. Any subtree beneath it is kept, and the rest is freed."""
    # `ko` may differ: a node knows only simple ko, and `position` knows superko.
    fields = ("boards", "to_play", "komi", "moves", "passes")
    matches = _is_used(tree)
    for name in fields:
        is_equal = getattr(tree.positions, name) == getattr(position, name)
        matches &= is_equal.reshape(tree.capacity, -1).all(axis=1)
    root, is_known = jnp.argmax(jnp.where(matches, _visits(tree), -1)), matches.any()

    fresh, old = new_edges(evaluation, tree.statistics), tree.node(root)
    inherits = is_known & fresh.legal
    sums = {name: getattr(old, name) for name in ("visits", "total", "statistics")}
    edges = fresh.replace(**jax.tree.map(lambda each: each * inherits, sums))
    if tree.leads is not None and evaluation.lead is not None:
        leads = jnp.where(is_known, tree.leads[root], lead_moments(position, evaluation.lead))
        tree = tree.replace(leads=tree.leads.at[root].set(leads))
    tree = tree.replace(
        edges=jax.tree.map(lambda array, new: array.at[root].set(new), tree.edges, edges),
        positions=jax.tree.map(lambda rows, new: rows.at[root].set(new), tree.positions, position),
        children=tree.children.at[root].set(jnp.where(inherits, tree.children[root], NONE)),
        parents=tree.parents.at[root].set(root),
        root=root,
    )
    return _free_unreachable(tree)


def forget(tree: Tree, is_wanted: Array) -> Tree:
    """If `is_wanted`, bool[], no node matches any position, so the next `reroot` keeps nothing."""
    moves = jnp.where(is_wanted, -1, tree.positions.moves)
    return tree.replace(positions=tree.positions.replace(moves=moves))


def prune(tree: Tree) -> Tree:
    """Drops the less visited half of the nodes, so that a search can go on in bounded memory.

    The edges that led to them keep their statistics, and grow new nodes when next visited.
    """
    visits = jnp.where(_is_used(tree), _visits(tree), 0)
    is_cut = (visits > 0) & (visits <= jnp.sort(visits)[tree.capacity // 2])
    parents = jnp.where(is_cut, tree.parents, tree.capacity)
    children = tree.children.at[parents, tree.actions].set(NONE, mode="drop")
    return _free_unreachable(tree.replace(children=children))


def _is_used(tree: Tree) -> Array:
    rows = jnp.arange(tree.capacity)
    return (tree.parents != rows) | (rows == tree.root)


def _visits(tree: Tree) -> Array:
    """The visits of the edge into each node, int32[N]. The root has 0."""
    is_root = jnp.arange(tree.capacity) == tree.root
    return jnp.where(is_root, 0, tree.edges.visits[tree.parents, tree.actions])


def _free_unreachable(tree: Tree) -> Tree:
    rows = jnp.arange(tree.capacity)
    is_linked = tree.children[tree.parents, tree.actions] == rows
    # Pointer jumping: each turn doubles the distance from a node to the ancestor that it names.
    ancestors = jax.lax.fori_loop(
        0,
        tree.capacity.bit_length(),
        lambda _, ancestors: ancestors[ancestors],
        jnp.where(is_linked, tree.parents, rows),
    )
    is_kept = ancestors == tree.root
    return tree.replace(
        parents=jnp.where(is_kept, tree.parents, rows),
        rows=jnp.argsort(~is_kept),
        size=jnp.sum(is_kept),
    )
