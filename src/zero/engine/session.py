"""A search of one game that goes on from position to position. A is the actions.

The tree outlives each position: whatever it knows beneath the next one is kept.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import numpy as np

from zero.engine import calibration
from zero.engine.evaluator import EngineEvaluator
from zero.engine.restrictions import Restrictions
from zero.engine.tree_programs import Counts, TreePrograms
from zero.go.position import Position
from zero.search.config import DEEP_SEARCH, SearchConfig
from zero.search.growing import Search
from zero.search.simulation import Selection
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
    sharpness: float

    @property
    def win_rate(self) -> float:
        return calibration.win_rate(self.value, self.sharpness)


class Session:
    def __init__(
        self,
        evaluator: EngineEvaluator,
        nodes: int = NODES,
        config: SearchConfig = DEEP_SEARCH,
        sharpens: bool = False,
    ) -> None:
        """`sharpens` changes the win rates that are shown, and never the search."""
        self._sharpens = sharpens
        self._evaluator, self._nodes, self._config = evaluator, nodes, config
        self._programs: dict[int, TreePrograms] = {}  # by board size
        self._preparing = threading.Lock()
        self._search: Search | None = None
        self._size = 0  # of the board that is being searched
        self._symmetry_seed = np.uint32(0)
        self._forgets = True
        self._barred_until = np.zeros(0, np.int32)  # as `TreePrograms.back_up` takes it
        self._nodes_used = 0
        self.visits = np.zeros(0, np.int32)  # of the root's moves, [A]

    def prepare(self, size: int) -> TreePrograms:
        """Starts to compile what a first move on this board needs, and doesn't wait for it."""
        with self._preparing:
            if size not in self._programs:
                programs = TreePrograms(self._evaluator, size, self._nodes, self._config)
                self._programs[size] = programs
            return self._programs[size]

    def start(
        self, position: Position, symmetry_seed: int, restrictions: Restrictions | None = None
    ) -> None:
        """Makes `position` the root.

        `symmetry_seed` decides the symmetry under which each leaf is evaluated.
        """
        programs = self.prepare(position.size)
        search, self._search = self._search, None
        if search is None or position.size != self._size:
            search, self._size, self._forgets = programs.blank_search(), position.size, True
        self._symmetry_seed = np.uint32(symmetry_seed)
        restrictions = restrictions or Restrictions.none(position.size)
        allowed, depths = restrictions.first_moves(int(position.to_play)), restrictions.depths
        barred_until = np.where(depths > 1, position.moves + depths, 0).astype(np.int32)
        # The nodes that are kept were searched under the old restrictions.
        self._forgets |= not np.array_equal(barred_until, self._barred_until)
        self._barred_until = barred_until
        root = jax.tree.map(lambda array: np.asarray(array)[None], position)
        (evaluate,) = self._evaluator.for_batches([(root, 1)], self._symmetry_seed)
        self._keep(*programs.reroot(search, evaluate, root, allowed[None], np.bool(self._forgets)))
        self._forgets = False

    def forget(self) -> None:
        """Makes the next `start` keep no part of the tree."""
        self._forgets = True

    def advance(self, most: float = math.inf, fewest: int = 1) -> int:
        """Takes one step of the search, and returns the number of simulations in it."""
        return self.advance_together([self], [most], fewest)[0]

    @staticmethod
    def advance_together(
        sessions: Sequence["Session"], most: Sequence[float], fewest: int = 1
    ) -> list[int]:
        """A step of each, with all their leaves in one batch. They share a network and a size."""
        counts = [each._step_size(n, fewest) for each, n in zip(sessions, most, strict=True)]
        selected = [each._select(count) for each, count in zip(sessions, counts, strict=True)]
        batches = [(s.leaves.positions, n) for (_, s), n in zip(selected, counts, strict=True)]
        evaluators = sessions[0]._evaluator.for_batches(batches, sessions[0]._symmetry_seed)
        for each, (search, selection), evaluate in zip(sessions, selected, evaluators, strict=True):
            back_up = each._programs[each._size].back_up
            each._keep(*back_up(search, evaluate, selection, each._barred_until))
        return counts

    def _step_size(self, most: float, fewest: int) -> int:
        # The simulations of a step can't learn from each other, so a young tree takes few at once.
        return int(min(most, self._config.leaves, max(fewest, 1 + self.visits.sum() // 8)))

    def _select(self, simulations: int) -> tuple[Search, Selection]:
        if self._nodes_used + self._config.leaves > self._nodes:
            self._prune()
        return self._programs[self._size].select(self._take(), np.int32(simulations))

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
        sharpness = calibration.sharpness_on(self._size) if self._sharpens else 1
        return [
            Candidate(
                action,
                int(self.visits[action]),
                float(found.value[action]),
                float(found.prior[action]),
                None if found.lead is None else float(found.lead[action]),
                None if found.lead_spread is None else float(found.lead_spread[action]),
                found.line[action][found.line[action] != NONE].tolist(),
                sharpness,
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
