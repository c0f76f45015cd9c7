"""A search in stages, for callers that keep its tree or watch a clock: `begin`, `grow`, `conclude`.

A step of `grow` is `select` and then `evaluate_and_back_up`. The engine calls those two itself, so
that it can run the network between them. B is the games, K the leaves of each, and A the actions.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go.position import Position
from zero.search import simulation
from zero.search import tree as trees
from zero.search.config import SearchConfig
from zero.search.evaluation import ILLEGAL, Evaluation, Evaluator, judge
from zero.search.expansion import expansion_for
from zero.search.result import SearchResult, result_at
from zero.search.selection import Plan, rule_for
from zero.search.simulation import Selection
from zero.search.tree import Edges, Tree


class Search(struct.PyTreeNode):
    """B searches under way."""

    tree: Tree
    plan: Plan
    memory: Any = None  # what the `Expansion` keeps from step to step

    def root(self) -> Edges:
        return jax.vmap(Tree.node)(self.tree, self.tree.root)


def begin(
    evaluate: Evaluator,
    positions: Position,
    key: Array,
    config: SearchConfig,
    explore: Array | None,
    earlier: Search | int,
    allowed: Array | None = None,
) -> Search:
    """Evaluates the roots.

    `earlier` is a search whose subtrees are kept, or else the capacity of a new tree in nodes.
    `allowed`, bool[B, A], restricts the first move. It is ignored where it leaves no legal move.
    """
    evaluations = _restricted(judge(evaluate, config, positions), allowed)
    return begin_from(positions, evaluations, key, config, explore, earlier)


def _restricted(evaluations: Evaluation, allowed: Array | None) -> Evaluation:
    if allowed is None:
        return evaluations
    is_barred = ~allowed & jnp.any(allowed & (evaluations.logits != ILLEGAL), -1, keepdims=True)
    return evaluations._replace(logits=jnp.where(is_barred, ILLEGAL, evaluations.logits))


def begin_from(
    positions: Position,
    evaluations: Evaluation,
    key: Array,
    config: SearchConfig,
    explore: Array | None,
    earlier: Search | int,
) -> Search:
    """`begin`, for roots that have been evaluated already."""
    if isinstance(earlier, Search):
        tree, memory = jax.vmap(trees.reroot)(earlier.tree, positions, evaluations), earlier.memory
    else:
        expansion = expansion_for(config)
        plant = functools.partial(trees.plant, capacity=earlier, statistics=expansion.statistics)
        tree = jax.vmap(plant)(positions, evaluations)
        memory = expansion.initial_memory(positions, key)
    root = jax.vmap(Tree.node)(tree, tree.root)
    return Search(tree, plan_for(root, key, config, explore), memory)


def plan_for(root: Edges, key: Array, config: SearchConfig, explore: Array | None) -> Plan:
    """`explore`, bool[B], says which roots get noise. None gives none, and compiles faster."""
    if explore is None:
        return Plan(jnp.zeros_like(root.log_prior), root.visits)
    return Plan(rule_for(config).noise(key, root.legal, explore), root.visits)


def grow(
    evaluate: Evaluator, begun: Search, config: SearchConfig, simulations: Array | int
) -> Search:
    """Runs this many more simulations in every game, `config.leaves` at a time.

    Gumbel search plans for `config.simulations` since `begin`, and must not be grown further.
    """
    leaves = config.leaves

    def step(number: Array, search: Search) -> Search:
        search, selection = select(search, config, simulations - number * leaves)
        return evaluate_and_back_up(evaluate, search, config, selection)

    return jax.lax.fori_loop(0, (simulations + leaves - 1) // leaves, step, begun)


def select(search: Search, config: SearchConfig, simulations: Array) -> tuple[Search, Selection]:
    """Selects this many leaves in every game, or K if that is fewer. They come first of the K."""
    is_wanted = jnp.arange(config.leaves) < simulations
    tree, selection = simulation.select(rule_for(config), search.tree, search.plan, is_wanted)
    return search.replace(tree=tree), selection


def evaluate_and_back_up(
    evaluate: Evaluator,
    search: Search,
    config: SearchConfig,
    selection: Selection,
    allowed: Array | None = None,
) -> Search:
    """`allowed`, bool[B * K, A], restricts the moves from each leaf, as it does in `begin`."""
    outcomes, memory = expansion_for(config).evaluate(evaluate, selection.leaves, search.memory)
    outcomes = outcomes._replace(evaluations=_restricted(outcomes.evaluations, allowed))
    return search.replace(tree=simulation.back_up(search.tree, selection, outcomes), memory=memory)


def conclude(grown: Search, config: SearchConfig) -> SearchResult:
    return result_at(grown.root(), grown.plan, config)
