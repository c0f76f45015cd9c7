"""A whole search in one call. `growing.py` runs the same search in steps.

B is the batch, and A the actions.
"""

import functools

import jax
import jax.numpy as jnp
import mctx
from jax import Array

from zero.go import Go
from zero.go.position import Position
from zero.runtime import devices
from zero.search import slim, stock
from zero.search import tree as trees
from zero.search.config import SearchConfig
from zero.search.evaluation import (
    Evaluation,
    Evaluator,
    Known,
    judge,
    recall,
    score_utility,
    under_random_symmetries,
)
from zero.search.growing import Search, begin_from, conclude, grow, plan_for
from zero.search.result import SearchResult, result_at, with_values
from zero.search.selection import Plan, tempered

_MOST_SLIM_ON_CPU = 256  # simulations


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
        found = with_opening(result_at(tree.root, plan, config))
        known = tree.known_after(found.action)
    elif config.backend == "mctx":
        found = with_opening(_stock_search(evaluate, positions, roots, search_key, config, explore))
    else:
        leadless = roots._replace(lead=None)  # Or the tree would keep sums that nothing reads.
        earlier = known if isinstance(known, Search) else config.simulations + 1
        begun = begin_from(positions, leadless, search_key, config, explore, earlier)
        if isinstance(known, Search):  # Leaves room for this search. Under half full, it all stays.
            begun = begun.replace(tree=jax.vmap(trees.prune)(begun.tree))
        grown = grow(evaluate, begun, config, config.simulations)
        found = with_opening(conclude(grown, config))
        known = grown if isinstance(known, Search) else known
    # The root's lead stands in for the mean of the leaves', which only one of the trees keeps.
    extra = score_utility(roots.lead, config, positions.size)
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
    return begin_from(known.position, unreal, jax.random.key(0), config, no_noise, _nodes(config))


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
    return config.is_plain and suits_device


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
    return with_values(output.action, policy, visits, summary.qvalues, network_value)


def _slim_search(
    evaluate: Evaluator,
    positions: Position,
    roots: Evaluation,
    key: Array,
    config: SearchConfig,
    explore: Array,
) -> tuple[slim.SlimTrees, Plan]:
    tree = slim.plant(positions, roots, config.simulations + 1)
    plan = plan_for(tree.root, key, config, explore)

    def step(done: Array, tree: slim.SlimTrees) -> slim.SlimTrees:
        return slim.simulate(evaluate, config, tree, plan, done + 1)

    return jax.lax.fori_loop(0, config.simulations, step, tree), plan


def tree_bytes(config: SearchConfig, size: int) -> int:
    """Of one game's tree: each node has a position and its edges."""
    position = jax.tree.leaves(jax.eval_shape(Go(size).init).position)
    edge_bytes = 24 if config.backend == "mctx" else 4 if is_slim(config) else 18
    node_bytes = edge_bytes * (size * size + 1) + sum(4 * leaf.size for leaf in position)
    return _nodes(config) * node_bytes
