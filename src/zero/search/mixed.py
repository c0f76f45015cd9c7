"""What the 2016 AlphaGo's search does at a leaf (Silver et al. 2016, Methods).

It has the other searches' trees, descent and backup, and `selection.MixedPuct` for its rule.
B is the games, and K the leaves of each.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from zero.go.position import Position, is_terminal
from zero.search.config import MixedSearchConfig
from zero.search.evaluation import Evaluation, by_the_rules, for_some
from zero.search.tree import Edges


class Judges(Protocol):
    """Each judges B * K positions for the side to move. Called itself, it is an `Evaluator`."""

    def prior(self, positions: Position) -> Array:
        """Logits."""

    def value(self, positions: Position) -> Array: ...

    def roll_out(self, positions: Position, key: Array, replies: Any) -> Array:
        """`replies` is `Tree.replies`."""

    def with_replies(self, replies: Any, positions: Position, logits: Array, is_new: Array) -> Any:
        """`Tree.replies`, once it has learned of the new nodes."""


class Verdicts(NamedTuple):
    """Of B * K leaves, for the side to move there."""

    evaluations: Evaluation  # logits where `is_expanded`, and values where `is_valued`
    is_expanded: Array
    is_valued: Array
    rollout: Array


def judge_leaves(
    judges: Judges,
    config: MixedSearchConfig,
    positions: Position,
    edges: Edges,
    is_first: Array,
    key: Array,
    replies: Any,
) -> Verdicts:
    """`edges` has the one edge into each leaf, and `is_first` marks one simulation on each edge."""
    mix, is_over = config.mix, is_terminal(positions)

    def only_where(is_wanted: Array, function: Callable[[Position], Array]) -> Array:
        blank = jnp.zeros_like(jax.eval_shape(function, positions))
        return for_some(function, positions, is_wanted & ~is_over, blank)

    is_expanded = is_first & ~is_over & (edges.visits + edges.pending > mix.expansion_threshold)
    logits = only_where(is_expanded, judges.prior)
    # The value network sees a leaf only once. A finished game's result costs nothing.
    is_valued = is_first & (edges.value_visits == 0) | is_over
    value = rollout = jnp.zeros(len(is_first))
    if mix.rollout_share < 1:
        value = only_where(is_valued, judges.value)
    if mix.rollout_share > 0:
        rollout = judges.roll_out(positions, key, replies)
        rollout = by_the_rules(config, positions, Evaluation(logits, rollout)).value
    evaluations = by_the_rules(config, positions, Evaluation(logits, value))
    return Verdicts(evaluations, is_expanded, is_valued, rollout)
