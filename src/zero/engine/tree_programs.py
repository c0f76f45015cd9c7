"""The compiled programs that work on the engine's one tree. A is the actions."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.engine import compiling
from zero.engine.evaluator import EngineEvaluator
from zero.go import Go, scoring
from zero.go.position import Position, is_terminal, mover_sign
from zero.search import growing
from zero.search import tree as trees
from zero.search.config import SearchConfig
from zero.search.evaluation import Evaluator, score_utility, split_outputs
from zero.search.expansion import expansion_for
from zero.search.growing import Search
from zero.search.selection import argmax, rule_for
from zero.search.simulation import Selection
from zero.search.tree import NONE, Tree

_LONGEST_LINE = 24


class Counts(NamedTuple):
    visits: Array  # int32[A]: of the root's moves
    nodes: Array  # int32[]: in use


class Summary(NamedTuple):
    """The root's moves, as judged for the side that makes them. Each array is [A, ...]."""

    is_legal: Array
    value: Array  # the expected result, without the utility of the lead
    prior: Array
    lead: Array | None
    lead_spread: Array | None
    line: Array  # int32[A, _LONGEST_LINE], padded with NONE


class TreePrograms:
    """The programs for one board size. Making this object starts to compile them."""

    def __init__(
        self, evaluator: EngineEvaluator, size: int, nodes: int, config: SearchConfig
    ) -> None:
        root = jax.eval_shape(jax.vmap(Go(size).init, axis_size=1)).position
        for_root = evaluator.prepare(root)
        search = jax.eval_shape(functools.partial(_plant, nodes, config), for_root, root)
        self._shapes = search
        program = functools.partial(compiling.program, in_place=True, config=config)
        self.select = program(_select, search, np.int32(0))
        selection = self.select.outputs[1]
        for_leaves = evaluator.prepare(selection.leaves.positions)
        barred_until = np.zeros((2, size**2 + 1), np.int32)
        self.back_up = program(_back_up, search, for_leaves, selection, barred_until)
        allowed = np.ones((1, size**2 + 1), bool)
        self.reroot = program(_reroot, search, for_root, root, allowed, np.False_)
        self.summarise = program(_summarise, search, in_place=False)

    @functools.cached_property
    def prune(self) -> compiling.Program:
        """Compiled on first use, because most games never fill the tree."""
        return compiling.program(_prune, self._shapes, in_place=True)

    def wait(self) -> None:
        """Until all of them are compiled."""
        for program in (self.select, self.back_up, self.reroot, self.summarise, self.prune):
            program.wait()

    def blank_search(self) -> Search:
        """Memory for a tree. It becomes one when `reroot` is told to forget what it holds."""
        return jax.tree.map(lambda array: np.zeros(array.shape, array.dtype), self._shapes)


def _plant(nodes: int, config: SearchConfig, evaluate: Evaluator, root: Position) -> Search:
    """Only its shapes are used, so it is never compiled."""
    evaluation = split_outputs(evaluate(root))[0]
    return growing.begin_from(root, evaluation, jax.random.key(0), config, None, nodes)


def _counted(search: Search) -> tuple[Search, Counts]:
    return search, Counts(search.root().visits[0], search.tree.size[0])


def _reroot(
    search: Search,
    evaluate: Evaluator,
    root: Position,
    allowed: Array,
    forgets: Array,
    config: SearchConfig,
) -> tuple[Search, Counts]:
    key = jax.random.key(0)
    fresh = expansion_for(config).initial_memory(root, key)
    search = search.replace(
        tree=trees.forget(search.tree, forgets),
        memory=jax.tree.map(functools.partial(jnp.where, forgets), fresh, search.memory),
    )
    return _counted(growing.begin(evaluate, root, key, config, None, search, allowed))


def _select(search: Search, simulations: Array, config: SearchConfig) -> tuple[Search, Selection]:
    return growing.select(search, config, simulations)


def _back_up(
    search: Search,
    evaluate: Evaluator,
    selection: Selection,
    barred_until: Array,
    config: SearchConfig,
) -> tuple[Search, Counts]:
    """`barred_until`, int32[2, A], is the number of moves from which a colour may play a point."""
    leaves = selection.leaves.positions
    allowed = leaves.moves[:, None] >= barred_until[leaves.to_play]
    return _counted(growing.evaluate_and_back_up(evaluate, search, config, selection, allowed))


def _prune(search: Search) -> tuple[Search, Counts]:
    return _counted(search.replace(tree=jax.vmap(trees.prune)(search.tree)))


def _summarise(search: Search, config: SearchConfig) -> Summary:
    tree: Tree = jax.tree.map(lambda array: array[0], search.tree)
    root, position = tree.node(tree.root), tree.position(tree.root)
    values = jnp.where(root.visits > 0, rule_for(config).values(root), root.network_value)
    leads, spreads = (None, None) if tree.leads is None else _leads(tree, tree.leads)
    if leads is not None:
        values = jnp.clip(values - score_utility(leads, config, position.size), -1, 1)
    return Summary(root.legal, values, jnp.exp(root.log_prior), leads, spreads, _lines(tree))


def _leads(tree: Tree, moments: Array) -> tuple[Array, Array]:
    """The mean and the standard deviation of the mover's lead beneath each move, [A]."""
    children, position = tree.children[tree.root], tree.position(tree.root)
    count, total, squares = moments[jnp.where(children == NONE, tree.root, children)].T
    means = total / count
    spreads = jnp.sqrt(jnp.maximum(0, squares / count - means**2))
    # A pass that ends the game makes no node, so its lead is counted here.
    ends = is_terminal(position.replace(passes=position.passes + 1, moves=position.moves + 1))
    score = scoring.score(scoring.areas_if(ends, position), position.komi)
    is_exact = ends & (jnp.arange(len(children)) == position.size**2)
    return jnp.where(is_exact, score, means) * mover_sign(position), spreads * ~is_exact


def _lines(tree: Tree) -> Array:
    """Each move at the root, followed by the most visited replies."""

    def follow(carry: tuple[Any, Array, Array]) -> tuple[Any, Array, Array]:
        depth, nodes, lines = carry
        visits = tree.edges.visits[nodes]  # [A, A]
        best = jax.vmap(argmax)(visits)
        goes_on = (nodes != NONE) & (visits.max(axis=1) > 0)
        lines = lines.at[:, depth].set(jnp.where(goes_on, best, NONE))
        return depth + 1, jnp.where(goes_on, tree.children[nodes, best], NONE), lines

    children = tree.children[tree.root]
    lines = jnp.full((len(children), _LONGEST_LINE), NONE).at[:, 0].set(jnp.arange(len(children)))
    return jax.lax.while_loop(
        lambda carry: (carry[0] < _LONGEST_LINE) & jnp.any(carry[1] != NONE),
        follow,
        (1, children, lines),
    )[2]
