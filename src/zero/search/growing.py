"""A search in steps, to keep its tree or to race a clock: `begin`, `grow`, then `conclude`.

B is the batch, and A the actions.
"""

import functools

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go.position import Position
from zero.search import tree as trees
from zero.search.config import MixConfig, MixedSearchConfig, SearchConfig
from zero.search.evaluation import ILLEGAL, Evaluation, Evaluator, judge
from zero.search.result import SearchResult, result_at
from zero.search.selection import Plan, rule_for
from zero.search.simulation import simulate
from zero.search.tree import Edges, Tree

# For programs that search. On a CPU, XLA would hand each small read of a large tree to a pool of
# threads, and split each sum over a node's moves in two. Both cost more than they save.
_SLOW_PASSES = "cpu-parallel-task-assigner,tree_reduction_rewriter"
jit = functools.partial(jax.jit, compiler_options={"xla_disable_hlo_passes": _SLOW_PASSES})


class Search(struct.PyTreeNode):
    """B searches under way."""

    tree: Tree
    plan: Plan

    def root(self) -> Edges:
        return jax.vmap(Tree.node)(self.tree, self.tree.root)


def _mix(config: SearchConfig) -> MixConfig | None:
    return config.mix if isinstance(config, MixedSearchConfig) else None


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
    return begin_from(positions, evaluations, key, config, explore, earlier)


def begin_from(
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
    return Search(tree, plan_for(jax.vmap(Tree.node)(tree, tree.root), key, config, explore))


def plan_for(root: Edges, key: Array, config: SearchConfig, explore: Array) -> Plan:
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
    return result_at(grown.root(), grown.plan, config)
