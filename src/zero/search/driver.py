"""A whole search in one call. `growing.py` runs the same search in steps.

B is the size of the batch, and A the number of actions.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import mctx
from jax import Array

from zero.go import Go
from zero.go.position import Position
from zero.runtime import devices
from zero.runtime.hoisting import hoisted
from zero.search import slim, stock
from zero.search import tree as trees
from zero.search.config import SearchConfig
from zero.search.evaluation import (
    Evaluation,
    Evaluator,
    by_the_rules,
    score_utility,
    split_outputs,
    under_random_symmetries,
)
from zero.search.growing import Search, begin_from, conclude, grow, plan_for
from zero.search.result import SearchResult, result_at, with_values
from zero.search.selection import tempered

_MOST_SLIM_ON_CPU = 256  # simulations


class Searched(NamedTuple):
    result: SearchResult
    ownership: Array | None  # float32[B, size, size]: the evaluator's at the root, if it gives any
    kept: Search | None  # the trees for the next move, with `config.keep_subtree`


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
    if is_slim(config):
        evaluate = hoisted(evaluate, positions)
    return search_on(evaluate, positions, key, config, explore, None).result


@jax.named_scope("tree")
def search_on(
    evaluate: Evaluator,
    positions: Position,
    key: Array,
    config: SearchConfig,
    explore: Array | bool,
    kept: Search | None,
) -> Searched:
    """Like `search`, but goes on from the trees that the last move `kept`, or `empty_trees`."""
    search_key, sample_key = jax.random.split(key)
    explore = jnp.broadcast_to(explore, positions.moves.shape)
    if config.leaf_symmetries:
        evaluate = under_random_symmetries(evaluate, jax.random.fold_in(sample_key, 1))

    if is_slim(config):
        plan = plan_for(slim.unevaluated_root(positions), search_key, config, explore)
        slim_trees, (lead, ownership) = slim.search(evaluate, config, positions, plan)
        found = result_at(slim_trees.root, plan, config)
    else:
        seen, ownership = split_outputs(evaluate(positions))
        roots = by_the_rules(config, positions, seen)
        lead = roots.lead
        if config.backend == "mctx":
            found = _stock_search(evaluate, positions, roots, search_key, config, explore)
        else:
            grown = _grow_trees(evaluate, positions, roots, search_key, config, explore, kept)
            found, kept = conclude(grown, config), None if kept is None else grown

    is_opening = explore & (positions.moves < config.opening_moves)
    found = _sample_openings(sample_key, config, is_opening, found)
    # Reported values leave out the score's utility. The root's lead stands in for the leaves' mean.
    extra = score_utility(lead, config, positions.size)
    found = found.replace(
        value=jnp.clip(found.value - extra, -1, 1),
        network_value=found.network_value - extra,
        best_value=jnp.clip(found.best_value - extra, -1, 1),
    )
    return Searched(found, ownership, kept)


def empty_trees(positions: Position, config: SearchConfig) -> Search | None:
    """What `search_on` is given as `kept` at the first move."""
    if not config.keep_subtree:
        return None
    # No real position matches these roots, so the first search keeps nothing of them.
    unreal = positions.replace(moves=positions.moves - 1)
    logits = jnp.zeros((len(positions.moves), positions.size**2 + 1))
    blank, no_noise = Evaluation(logits, logits[:, 0]), jnp.zeros_like(positions.moves, bool)
    return begin_from(unreal, blank, jax.random.key(0), config, no_noise, _nodes(config))


def evaluations(config: SearchConfig) -> int:
    """The positions that one game's search evaluates: the root, and whole batches of leaves."""
    return 1 + config.leaves * math.ceil(config.simulations / config.leaves)


def _nodes(config: SearchConfig) -> int:
    return (config.simulations + 1) * (2 if config.keep_subtree else 1)


def _sample_openings(
    key: Array, config: SearchConfig, is_opening: Array, found: SearchResult
) -> SearchResult:
    """Draws opening moves at the temperature tau. Later moves stay the best, as at tau -> 0."""
    sampled = jax.random.categorical(key, jnp.log(found.policy) / config.temperature)
    if config.tempered_targets:
        best = jax.nn.one_hot(found.action, found.policy.shape[1])
        odds = tempered(found.policy, config.temperature)
        found = found.replace(policy=jnp.where(is_opening[:, None], odds, best))
    return found.replace(action=jnp.where(is_opening, sampled, found.action))


def is_slim(config: SearchConfig) -> bool:
    """Whether the search uses `slim.py`'s tree, which on a CPU suits only small searches."""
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


def _grow_trees(
    evaluate: Evaluator,
    positions: Position,
    roots: Evaluation,
    key: Array,
    config: SearchConfig,
    explore: Array,
    kept: Search | None,
) -> Search:
    roots = roots._replace(lead=None)  # With leads, the tree would keep sums that nothing reads.
    earlier = config.simulations + 1 if kept is None else kept
    begun = begin_from(positions, roots, key, config, explore, earlier)
    if kept is not None:  # Pruning makes room for this search. A tree under half full stays whole.
        begun = begun.replace(tree=jax.vmap(trees.prune)(begun.tree))
    return grow(evaluate, begun, config, config.simulations)


def tree_bytes(config: SearchConfig, size: int) -> int:
    """The memory of one game's tree, in which each node has a position and its edges."""
    position = jax.tree.leaves(jax.eval_shape(Go(size).init).position)
    edge_bytes = 24 if config.backend == "mctx" else 4 if is_slim(config) else 18
    node_bytes = edge_bytes * (size * size + 1) + sum(4 * leaf.size for leaf in position)
    return _nodes(config) * node_bytes
