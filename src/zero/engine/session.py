"""One position at a time under a search that goes on. A is the actions.

The tree outlives each position: whatever it knows beneath the next one is kept.
"""

import functools
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from zero.go import scoring, symmetry
from zero.go.position import Position, is_terminal, mover_sign, play
from zero.go.symmetry import SYMMETRIES
from zero.nets.prediction import Prediction, for_search
from zero.search import growing
from zero.search import tree as trees
from zero.search.config import DEEP_SEARCH, SearchConfig
from zero.search.evaluation import Evaluator, score_utility
from zero.search.tree import NONE, Tree

NODES = 32_768  # 260 MB on 19x19
MAX_VISITS = 10_000_000  # Beyond this, float32 sums stop counting single values.
_LONGEST_LINE = 24

# B positions, and the symmetry to see each under. A `jax.tree_util.Partial` that holds weights.
Predictor = Callable[[Position, Array], Prediction]


class Candidate(NamedTuple):
    """A move at the root, as judged for the side that makes it."""

    action: int
    visits: int
    value: float  # the expected result, from -1 to 1
    prior: float
    lead: float | None  # in points, if the network has a score head
    lead_spread: float | None  # the standard deviation of the leads in its subtree
    line: list[int]  # the most visited moves, from this one on

    @property
    def win_rate(self) -> float:
        return min(1.0, max(0.0, (1 + self.value) / 2))


class _Guide(struct.PyTreeNode):
    predict: Predictor
    judges: Any
    config: SearchConfig = struct.field(pytree_node=False)

    def evaluator(self, salt: Array) -> Evaluator:
        if self.judges is not None:
            return self.judges.replace(salt=salt)
        return lambda positions: for_search(
            self.predict(positions, symmetry.hashed(positions, salt))
        )


class Session:
    def __init__(
        self,
        predict: Predictor,
        nodes: int = NODES,
        config: SearchConfig = DEEP_SEARCH,
        judges: Any = None,
    ) -> None:
        """The 2016 search has `judges`, which take the place of `predict` in its tree."""
        self._guide = _Guide(predict, judges, config)
        self._leaves = config.leaves
        self._nodes = nodes
        self._search: growing.Search | None = None
        self._salt = np.uint32(0)
        self._used = 0
        self.visits = np.zeros(0, np.int32)  # of the root's moves, [A]

    def start(self, position: Position, salt: int, allowed: np.ndarray | None = None) -> None:
        """`salt` decides each leaf's symmetry. `allowed`, bool[A], narrows the first move."""
        self._salt = np.uint32(salt)
        if allowed is None:
            allowed = np.ones(position.size**2 + 1, bool)
        if len(self.visits) == len(allowed) and self._search is not None:
            self._run(_reroot, position, allowed)
        else:
            self._search = None
            self._keep(*_plant(self._guide, self._salt, position, allowed, self._nodes))

    def advance(self, most: float = math.inf) -> int:
        """One step of the search. Returns how many simulations it ran, at most `most`."""
        if self._used + self._leaves > self._nodes:
            self._run(_prune)
        # Simulations of one step can't learn from each other, which a young tree can't afford.
        simulations = int(min(most, self._leaves, 1 + self.visits.sum() // 8))
        self._run(_grow, np.int32(simulations))
        return simulations

    def search(
        self, simulations: float, deadline: float, after_step: Callable[[], None] = lambda: None
    ) -> None:
        """Advances at least once, and until a limit: a count, or a `time.monotonic()`."""
        started, done = time.monotonic(), 0
        while True:
            done += self.advance(simulations - done)
            after_step()
            now = time.monotonic()
            if done >= simulations or now >= deadline or self.is_full:
                return
            if math.isfinite(deadline):  # Time is saved where it could no longer change the move.
                second, first = np.sort(self.visits)[-2:]
                if first - second > done * (deadline - now) / (now - started):
                    return

    @property
    def is_full(self) -> bool:
        return self.visits.sum() >= MAX_VISITS

    def candidates(self) -> list[Candidate]:
        """Every move that may be searched, best first."""
        assert self._search is not None
        legal, values, priors, leads, spreads, lines = jax.device_get(_summarise(self._search))
        return [
            Candidate(
                action,
                int(self.visits[action]),
                float(values[action]),
                float(priors[action]),
                None if leads is None else float(leads[action]),
                None if spreads is None else float(spreads[action]),
                lines[action][lines[action] != NONE].tolist(),
            )
            for action in np.lexsort((-priors, -values, -self.visits)).tolist()
            if legal[action]
        ]

    def ownership(self, position: Position) -> np.ndarray | None:
        """The network's, for the mover, averaged over the symmetries: float32[size, size]."""
        return jax.device_get(_ownership(self._guide.predict, position))

    def compile(self, position: Position) -> None:
        """Runs each program once, so that none has to compile while a clock runs."""
        self.forget()
        for _ in ("a new tree", "a kept one"):
            self.start(position, 0)
        self.advance()
        self._run(_prune)
        self.candidates()
        self.forget()

    def forget(self) -> None:
        """The next start keeps no part of the tree."""
        self._search = None

    def _run(self, program: Callable[..., "_Step"], *arguments: object) -> None:
        # The tree is updated in place, so a failure must not leave us holding it.
        search, self._search = self._search, None
        self._keep(*program(search, self._guide, self._salt, *arguments))

    def _keep(self, search: growing.Search, visits: Array, used: Array) -> None:
        self.visits, self._used = np.asarray(visits), int(used)
        self._search = search


_Step = tuple[growing.Search, Array, Array]  # with its root's visits, and the nodes in use


def _step(search: growing.Search) -> _Step:
    return search, search.root().visits[0], search.tree.size[0]


def _begin(
    earlier: growing.Search | int, guide: _Guide, salt: Array, position: Position, allowed: Array
) -> _Step:
    root, allowed = jax.tree.map(lambda array: array[None], (position, allowed))
    evaluate, key, explore = guide.evaluator(salt), jax.random.key(0), jnp.zeros(1, bool)
    return _step(growing.begin(evaluate, root, key, guide.config, explore, earlier, allowed))


_reroot = growing.jit(_begin, donate_argnums=0)


@functools.partial(growing.jit, static_argnames="nodes")
def _plant(guide: _Guide, salt: Array, position: Position, allowed: Array, nodes: int) -> _Step:
    return _begin(nodes, guide, salt, position, allowed)


@functools.partial(growing.jit, donate_argnums=0)
def _grow(search: growing.Search, guide: _Guide, salt: Array, simulations: Array) -> _Step:
    return _step(growing.grow(guide.evaluator(salt), search, guide.config, simulations))


@functools.partial(growing.jit, donate_argnums=0)
def _prune(search: growing.Search, *_: object) -> _Step:
    return _step(search.replace(tree=jax.vmap(trees.prune)(search.tree)))


@jax.jit
def _summarise(search: growing.Search) -> tuple[Array | None, ...]:
    """For each move at the root: legality, value, prior, lead, its spread, and the line."""
    tree: Tree = jax.tree.map(lambda array: array[0], search.tree)
    root, children = tree.node(tree.root), tree.children[tree.root]
    values = jnp.where(root.visits > 0, root.values, root.network_value)
    leads = spreads = None
    if tree.leads is not None:
        count, total, squares = tree.leads[jnp.where(children == NONE, tree.root, children)].T
        leads = total / count
        spreads = jnp.sqrt(jnp.maximum(0, squares / count - leads**2))
        position = tree.position(tree.root)
        # A pass that ends the game makes no node.
        ends = is_terminal(play(position, jnp.int32(position.size**2)))
        score = scoring.score(scoring.areas_if(ends, position), position.komi)
        leads = leads.at[-1].set(jnp.where(ends, score, leads[-1])) * mover_sign(position)
        spreads = spreads.at[-1].multiply(~ends)
        values = jnp.clip(values - score_utility(leads, DEEP_SEARCH, position.size), -1, 1)

    def follow(nodes: Array, _: None) -> tuple[Array, Array]:
        visits = tree.edges.visits[nodes]  # [A, A]
        best = jnp.argmax(visits, axis=1)
        goes_on = (nodes != NONE) & visits.any(axis=1)
        return jnp.where(goes_on, tree.children[nodes, best], NONE), jnp.where(goes_on, best, NONE)

    _, later = jax.lax.scan(follow, children, length=_LONGEST_LINE - 1)
    lines = jnp.column_stack([jnp.arange(len(children)), later.T])
    return root.legal, values, jnp.exp(root.log_prior), leads, spreads, lines


@jax.jit
def _ownership(predict: Predictor, position: Position) -> Array | None:
    copies = jax.vmap(lambda: position, axis_size=SYMMETRIES)()
    logits = predict(copies, jnp.arange(SYMMETRIES)).ownership_logits
    return None if logits is None else jnp.tanh(logits).mean(axis=0)
