"""The ways into a search. B is the batch, A the actions.

`search` does it all at once. To go on with a tree, or to search against a clock, `begin`, then
`grow` as often as wanted, then `conclude`.
"""

import functools

import jax
import jax.numpy as jnp
import mctx
from flax import struct
from jax import Array

from zero.go import Go
from zero.go.position import Position
from zero.runtime import devices
from zero.search import slim, stock
from zero.search import tree as trees
from zero.search.config import MixConfig, MixedSearchConfig, SearchConfig
from zero.search.evaluation import (
    ILLEGAL,
    Evaluation,
    Evaluator,
    Known,
    judge,
    recall,
    under_random_symmetries,
    worth,
)
from zero.search.selection import Plan, rule_for, tempered
from zero.search.simulation import simulate
from zero.search.tree import Edges, Tree

# For programs that search. On a CPU, XLA would hand each small read of a large tree to a pool of
# threads, and split each sum over a node's moves in two. Both cost more than they save.
_SLOW_PASSES = "cpu-parallel-task-assigner,tree_reduction_rewriter"
jit = functools.partial(jax.jit, compiler_options={"xla_disable_hlo_passes": _SLOW_PASSES})
_MOST_SLIM_ON_CPU = 256  # simulations


class SearchResult(struct.PyTreeNode):
    """Values are expected results for the side to move, from -1 to 1."""

    action: Array  # int32[B]: the move to play
    policy: Array  # float32[B, A]: the improved policy, which training imitates
    value: Array  # float32[B]: the visited moves' values, weighted by that policy
    visits: Array  # int32[B, A]
    network_value: Array  # float32[B]: the value before any search; 1 where passing wins
    best_value: Array  # float32[B]: of the best move alone


class Search(struct.PyTreeNode):
    """B searches under way."""

    tree: Tree
    plan: Plan

    def root(self) -> Edges:
        return jax.vmap(Tree.node)(self.tree, self.tree.root)


# What a game's search hands to the search of its next move.
Memory = Known | Search


def search(
    evaluate: Evaluator,
    positions: Position,
    key: Array,
    config: SearchConfig,
    explore: Array | bool,
) -> SearchResult:
    """Searches each position from a fresh tree.

    Where `explore` (bool or bool[B]) is set, the root gets noise and opening moves are sampled.
    """
    return search_knowing(evaluate, positions, key, config, explore, None)[0]


@jax.named_scope("tree")
def search_knowing(
    evaluate: Evaluator,
    positions: Position,
    key: Array,
    config: SearchConfig,
    explore: Array | bool,
    known: Memory | None,
) -> tuple[SearchResult, Memory | None]:
    """`search`, move after move. The first is passed `nothing_known`."""
    search_key, sample_key = jax.random.split(key)
    explore = jnp.broadcast_to(explore, positions.moves.shape)
    is_opening = explore & (positions.moves < config.opening_moves)
    with_opening = functools.partial(_drawn, sample_key, config, is_opening)
    if config.leaf_symmetries:
        evaluate = under_random_symmetries(evaluate, jax.random.fold_in(sample_key, 1))

    if isinstance(known, Known) and is_slim(config):
        roots = recall(evaluate, config, positions, known)
    else:
        roots = judge(evaluate, config, positions)
    if is_slim(config):
        tree, plan = _slim_search(evaluate, positions, roots, search_key, config, explore)
        found = with_opening(_result(tree.root, plan, config))
        known = tree.known_after(found.action)
    elif config.backend == "mctx":
        found = with_opening(_stock_search(evaluate, positions, roots, search_key, config, explore))
    else:
        leadless = roots._replace(lead=None)  # Or the tree would keep sums that nothing reads.
        earlier = known if isinstance(known, Search) else config.simulations + 1
        begun = _begin(positions, leadless, search_key, config, explore, earlier)
        if isinstance(known, Search):  # Leaves room for this search. Under half full, it all stays.
            begun = begun.replace(tree=jax.vmap(trees.prune)(begun.tree))
        grown = grow(evaluate, begun, config, config.simulations)
        found = with_opening(conclude(grown, config))
        known = grown if isinstance(known, Search) else known
    # The root's lead stands in for the mean of the leaves', which only one of the trees keeps.
    extra = worth(roots.lead, config, positions.size)
    return found.replace(
        value=jnp.clip(found.value - extra, -1, 1),
        network_value=found.network_value - extra,
        best_value=jnp.clip(found.best_value - extra, -1, 1),
    ), known


def nothing_known(positions: Position, config: SearchConfig) -> Memory:
    known = Known.nothing(positions)
    if not config.keep_subtree:
        return known
    unreal, no_noise = known.evaluation._replace(lead=None), jnp.zeros_like(positions.moves, bool)
    return _begin(known.position, unreal, jax.random.key(0), config, no_noise, _nodes(config))


def _nodes(config: SearchConfig) -> int:
    return (config.simulations + 1) * (2 if config.keep_subtree else 1)


def _drawn(
    key: Array, config: SearchConfig, is_opening: Array, found: SearchResult
) -> SearchResult:
    """An opening move is drawn at the temperature. The others are the best, as at tau -> 0."""
    sampled = jax.random.categorical(key, jnp.log(found.policy) / config.temperature)
    if config.tempered_targets:
        best = jax.nn.one_hot(found.action, found.policy.shape[1])
        odds = tempered(found.policy, config.temperature)
        found = found.replace(policy=jnp.where(is_opening[:, None], odds, best))
    return found.replace(action=jnp.where(is_opening, sampled, found.action))


def is_slim(config: SearchConfig) -> bool:
    """Whether a fresh search takes the layout of `slim.py`, whose levels cost more as it grows."""
    suits_device = devices.platform() != "cpu" or config.simulations <= _MOST_SLIM_ON_CPU
    is_plain = config.leaves == 1 and not config.keep_subtree and _mix(config) is None
    return config.backend == "zero" and is_plain and suits_device


def _mix(config: SearchConfig) -> MixConfig | None:
    return config.mix if isinstance(config, MixedSearchConfig) else None


def _stock_search(
    evaluate: Evaluator,
    positions: Position,
    roots: Evaluation,
    key: Array,
    config: SearchConfig,
    explore: Array,
) -> SearchResult:
    output = stock.grow_trees(evaluate, positions, key, config, explore, roots)
    summary, policy = output.search_tree.summary(), output.action_weights
    visits = summary.visit_counts.astype(jnp.int32)
    network_value = output.search_tree.raw_values[:, mctx.Tree.ROOT_INDEX]
    return _with_values(output.action, policy, visits, summary.qvalues, network_value)


def _slim_search(
    evaluate: Evaluator,
    positions: Position,
    roots: Evaluation,
    key: Array,
    config: SearchConfig,
    explore: Array,
) -> tuple[slim.SlimTrees, Plan]:
    tree = slim.plant(positions, roots, config.simulations + 1)
    plan = _plan(tree.root, key, config, explore)

    def step(done: Array, tree: slim.SlimTrees) -> slim.SlimTrees:
        return slim.simulate(evaluate, config, tree, plan, done + 1)

    return jax.lax.fori_loop(0, config.simulations, step, tree), plan


def begin(
    evaluate: Evaluator,
    positions: Position,
    key: Array,
    config: SearchConfig,
    explore: Array,
    earlier: Search | int,
    allowed: Array | None = None,
) -> Search:
    """Evaluates the roots.

    `earlier` is a search to keep the subtrees of, or else the most nodes that a new tree holds.
    `allowed`, bool[B, A], narrows the first move; it is ignored where it leaves none.
    """
    evaluations = judge(evaluate, config, positions)
    if allowed is not None:
        is_barred = ~allowed & jnp.any(allowed & (evaluations.logits != ILLEGAL), -1, keepdims=True)
        evaluations = evaluations._replace(logits=jnp.where(is_barred, ILLEGAL, evaluations.logits))
    return _begin(positions, evaluations, key, config, explore, earlier)


def _begin(
    positions: Position,
    evaluations: Evaluation,
    key: Array,
    config: SearchConfig,
    explore: Array,
    earlier: Search | int,
) -> Search:
    if isinstance(earlier, Search):
        tree = jax.vmap(trees.reroot)(earlier.tree, positions, evaluations)
    else:
        plant = functools.partial(trees.plant, capacity=earlier, mix=_mix(config))
        tree = jax.vmap(plant)(positions, evaluations)
    return Search(tree, _plan(jax.vmap(Tree.node)(tree, tree.root), key, config, explore))


def _plan(root: Edges, key: Array, config: SearchConfig, explore: Array) -> Plan:
    seed = jax.random.bits(key, explore.shape, jnp.uint32) if _mix(config) else None
    return Plan(rule_for(config).noise(key, root.legal, explore), root.visits, seed)


def grow(
    evaluate: Evaluator, begun: Search, config: SearchConfig, simulations: Array | int
) -> Search:
    """Runs this many more simulations in every game, `config.leaves` at a time.

    Gumbel plans for `config.simulations` since `begin`, and must not be grown further.
    """
    leaves = config.leaves

    def step(number: Array, tree: Tree) -> Tree:
        is_wanted = number * leaves + jnp.arange(leaves) < simulations
        return simulate(evaluate, config, tree, begun.plan, is_wanted)

    steps = (simulations + leaves - 1) // leaves
    return begun.replace(tree=jax.lax.fori_loop(0, steps, step, begun.tree))


def conclude(grown: Search, config: SearchConfig) -> SearchResult:
    return _result(grown.root(), grown.plan, config)


def _result(root: Edges, plan: Plan, config: SearchConfig) -> SearchResult:
    action, policy = jax.vmap(rule_for(config).conclude)(root, plan)
    return _with_values(action, policy, root.visits, root.values, root.network_value)


def _with_values(
    action: Array, policy: Array, visits: Array, values: Array, network_value: Array
) -> SearchResult:
    # The root's own mean would count the bad moves that the search tried and dropped.
    weights = jnp.where(visits > 0, policy + 1e-9, 0)
    value = jnp.sum(weights * values, axis=-1) / jnp.sum(weights, axis=-1)
    best_value = jnp.sum(values, axis=-1, where=jnp.arange(values.shape[1]) == action[:, None])
    return SearchResult(action, policy, value, visits, network_value, best_value)


def tree_bytes(config: SearchConfig, size: int) -> int:
    """Of one game's tree: each node has a position and its edges."""
    position = jax.tree.leaves(jax.eval_shape(Go(size).init).position)
    edge_bytes = 24 if config.backend == "mctx" else 4 if is_slim(config) else 18
    node_bytes = edge_bytes * (size * size + 1) + sum(4 * leaf.size for leaf in position)
    return _nodes(config) * node_bytes
