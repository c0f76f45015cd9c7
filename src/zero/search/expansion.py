"""Expand and evaluate: what a search learns at its leaves. B is the games, K the leaves of each.

An evaluator with more to say than a policy and a value subclasses `Expansion`, and registers it
with `expansion_for`. The tree then sums its S statistics on every edge, and keeps its memory from
step to step, without reading either. Only its own selection rule reads the sums.
"""

import dataclasses
import functools
from typing import Any, ClassVar, NamedTuple

from jax import Array

from zero.go.position import Position, is_terminal
from zero.search.config import SearchConfig
from zero.search.evaluation import Evaluation, Evaluator, judge


class Leaves(NamedTuple):
    """Where B * K simulations have left the tree. Each array has that leading axis."""

    positions: Position
    is_first: Array  # bool: marks one of the simulations that share an edge
    visits: Array  # int32: N of that edge, including the simulations under way
    statistics: Array | None  # float32[B * K, S]: the sums on that edge


class Outcomes(NamedTuple):
    """What each of B * K simulations brings back. Values are for the side to move at the leaf."""

    evaluations: Evaluation  # The value is backed up. A new node takes its prior from the logits.
    is_expanded: Array  # bool: whether the leaf becomes a node, which only a first one may
    # float32[B * K, 2, S]: what to add to each of Black's edges on the path, and each of White's
    statistics: Array | None = None


@dataclasses.dataclass(frozen=True)
class Expansion:
    """AlphaGo Zero's: (p, v) = f(s) at each leaf, which becomes a node on its first visit."""

    config: SearchConfig
    statistics: ClassVar[int] = 0  # S

    def initial_memory(self, roots: Position, key: Array) -> Any:
        """Any pytree of arrays, [B, ...]."""
        return None

    def evaluate(self, evaluator: Evaluator, leaves: Leaves, memory: Any) -> tuple[Outcomes, Any]:
        evaluations = judge(evaluator, self.config, leaves.positions)
        return Outcomes(evaluations, leaves.is_first & ~is_terminal(leaves.positions)), memory


@functools.singledispatch
def expansion_for(config: SearchConfig) -> Expansion:
    return Expansion(config)
