"""A search of one game that goes on from position to position. A is the actions.

The tree outlives each position: whatever it knows beneath the next one is kept.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

from zero.engine.evaluator import EngineEvaluator
from zero.engine.tree_programs import Counts, TreePrograms
from zero.go.position import Position
from zero.search.config import DEEP_SEARCH, SearchConfig
from zero.search.growing import Search
from zero.search.tree import NONE

NODES = 32_768  # 260 MB on 19x19
MAX_VISITS = 10_000_000  # Beyond this, float32 sums stop counting single values.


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


class Session:
    def __init__(
        self, evaluator: EngineEvaluator, nodes: int = NODES, config: SearchConfig = DEEP_SEARCH
    ) -> None:
        self._evaluator, self._nodes, self._config = evaluator, nodes, config
        self._programs: dict[int, TreePrograms] = {}  # by board size
        self._search: Search | None = None
        self._size = 0  # of the board that is being searched
        self._symmetry_seed = np.uint32(0)
        self._forgets = True
        self._nodes_used = 0
        self.visits = np.zeros(0, np.int32)  # of the root's moves, [A]

    def prepare(self, size: int) -> TreePrograms:
        """Starts to compile what a first move on this board needs, and doesn't wait for it."""
        if size not in self._programs:
            self._programs[size] = TreePrograms(self._evaluator, size, self._nodes, self._config)
        return self._programs[size]

    def compile(self, position: Position) -> None:
        """Runs each program once, so that none has to compile while a clock runs."""
        self.start(position, symmetry_seed=0)
        self.advance()
        self._prune()
        self.candidates()
        self.forget()

    def start(
        self, position: Position, symmetry_seed: int, allowed: np.ndarray | None = None
    ) -> None:
        """Makes `position` the root.

        `symmetry_seed` decides the symmetry under which each leaf is evaluated. `allowed`,
        bool[A], restricts the first move.
        """
        programs = self.prepare(position.size)
        search, self._search = self._search, None
        if search is None or position.size != self._size:
            search, self._size, self._forgets = programs.blank_search(), position.size, True
        self._symmetry_seed = np.uint32(symmetry_seed)
        if allowed is None:
            allowed = np.ones(position.size**2 + 1, bool)
        root = jax.tree.map(lambda array: np.asarray(array)[None], position)
        evaluate = self._evaluator.for_batch(root, 1, self._symmetry_seed)
        self._keep(*programs.reroot(search, evaluate, root, allowed[None], np.bool(self._forgets)))
        self._forgets = False

    def forget(self) -> None:
        """Makes the next `start` keep no part of the tree."""
        self._forgets = True

    def advance(self, most: float = math.inf, fewest: int = 1) -> int:
        """Takes one step of the search, and returns the number of simulations in it."""
        programs, leaves = self._programs[self._size], self._config.leaves
        if self._nodes_used + leaves > self._nodes:
            self._prune()
        # The simulations of a step can't learn from each other, so a young tree takes few at once.
        simulations = int(min(most, leaves, max(fewest, 1 + self.visits.sum() // 8)))
        search, selection = programs.select(self._take(), np.int32(simulations))
        positions = selection.leaves.positions
        evaluate = self._evaluator.for_batch(positions, simulations, self._symmetry_seed)
        self._keep(*programs.back_up(search, evaluate, selection))
        return simulations

    def search(
        self, simulations: float, deadline: float, after_step: Callable[[], None] = lambda: None
    ) -> None:
        """Advances at least once, until `simulations` are done or `time.monotonic()` is past."""
        started, done = time.monotonic(), 0
        while True:
            done += self.advance(simulations - done)
            after_step()
            now = time.monotonic()
            if done >= simulations or now >= deadline or self.is_full:
                return
            if math.isfinite(deadline):  # Stop once the time left could not change the best move.
                second, first = np.sort(self.visits)[-2:]
                if first - second > done * (deadline - now) / (now - started):
                    return

    @property
    def is_full(self) -> bool:
        return self.visits.sum() >= MAX_VISITS

    def candidates(self) -> list[Candidate]:
        """Every move that may be searched, best first."""
        found = jax.device_get(self._programs[self._size].summarise(self._search))
        return [
            Candidate(
                action,
                int(self.visits[action]),
                float(found.value[action]),
                float(found.prior[action]),
                None if found.lead is None else float(found.lead[action]),
                None if found.lead_spread is None else float(found.lead_spread[action]),
                found.line[action][found.line[action] != NONE].tolist(),
            )
            for action in np.lexsort((-found.prior, -found.value, -self.visits)).tolist()
            if found.is_legal[action]
        ]

    def ownership(self, position: Position) -> np.ndarray | None:
        """The network's prediction, if it makes one. 1 is the mover's: float32[size, size]."""
        return self._evaluator.ownership(position)

    def _prune(self) -> None:
        self._keep(*self._programs[self._size].prune(self._take()))

    def _take(self) -> Search | None:
        # Programs update the tree in place, so a failure must not leave the old one here.
        search, self._search = self._search, None
        return search

    def _keep(self, search: Search, counts: Counts) -> None:
        self.visits, self._nodes_used = np.asarray(counts.visits), int(counts.nodes)
        self._search = search
