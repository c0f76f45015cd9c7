"""The 2016 AlphaGo's search (Silver et al. 2016, Methods), as two callbacks of Zero's search.

`MixedPuct` selects, and `MixedExpansion` evaluates and expands. The tree's own N and W are the
rollouts' N_r and W_r, and its extra statistics are the value network's N_v and W_v.
B is the games, K the leaves of each, and A the actions.
"""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from zero.alphago import replies
from zero.alphago.search_config import MixConfig
from zero.go.position import Position, is_terminal, mover_sign
from zero.search.config import SearchConfig
from zero.search.evaluation import Evaluation, by_the_rules
from zero.search.expansion import Expansion, Leaves, Outcomes, expansion_for
from zero.search.selection import PaperPuct, rule_for
from zero.search.tree import Edges

_PARTS = 8  # into which `_for_some` cuts a batch

Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True, kw_only=True)
class MixedSearchConfig(SearchConfig):
    """A search with this config needs a `MixedEvaluator`."""

    mix: MixConfig = dataclasses.field(default_factory=MixConfig)

    @classmethod
    def of(cls, mix: MixConfig, simulations: int) -> "MixedSearchConfig":
        return cls(
            algorithm="paper",
            simulations=simulations,
            leaves=min(simulations, mix.leaves),
            c_puct=mix.c_puct,
            opening_moves=0,
            score_weight=0,
            mix=mix,
        )

    @property
    def is_plain(self) -> bool:
        return False


class MixedPuct(PaperPuct):
    config: MixedSearchConfig

    def values(self, node: Edges) -> Array:
        return self._q(node, node.values)

    def scores(self, node: Edges, prior: Array) -> Array:
        """Q(s, a) + c_puct P(s, a) sqrt(sum_b N_r(s, b)) / (1 + N_r(s, a))."""
        lost = self.config.mix.virtual_loss * node.pending.astype(jnp.int32)
        n = node.visits + lost
        return self._q(node, (node.total - lost) / jnp.maximum(n, 1)) + self.u(n, prior)

    def _q(self, node: Edges, rollout_mean: Array) -> Array:
        """Q = (1 - lambda) W_v / N_v + lambda W_r / N_r, [A]."""
        assert node.statistics is not None
        share, (n_v, w_v) = self.config.mix.rollout_share, node.statistics
        return (1 - share) * w_v / jnp.maximum(n_v, 1) + share * rollout_mean


class Memory(NamedTuple):
    seed: Array  # uint32[B]: of the next step's rollouts
    replies: Array | None  # the last-good-reply cache, as `replies.py` lays it out


class MixedExpansion(Expansion):
    config: MixedSearchConfig
    statistics = 2  # N_v and W_v

    def initial_memory(self, roots: Position, key: Array) -> Memory:
        games = len(roots.moves)
        table = replies.empty(games, roots.size) if self.config.mix.replies else None
        return Memory(jax.random.bits(key, (games,), jnp.uint32), table)

    def evaluate(self, evaluator: Any, leaves: Leaves, memory: Memory) -> tuple[Outcomes, Memory]:
        """Every simulation plays a rollout. The networks see each leaf only once."""
        assert leaves.statistics is not None
        mix, positions = self.config.mix, leaves.positions
        is_over = is_terminal(positions)

        def only_where(is_wanted: Array, function: Callable[[Position], Array]) -> Array:
            blank = jnp.zeros_like(jax.eval_shape(function, positions))
            return _for_some(function, positions, is_wanted & ~is_over, blank)

        is_expanded = leaves.is_first & ~is_over & (leaves.visits > mix.expansion_threshold)
        logits = only_where(is_expanded, evaluator.prior)
        # A finished game needs no network, so its result counts at every visit.
        is_valued = leaves.is_first & (leaves.statistics[:, 0] == 0) | is_over
        value = jnp.zeros(len(is_over))
        if mix.rollout_share < 1:
            value = only_where(is_valued, evaluator.value)
        valued = by_the_rules(self.config, positions, Evaluation(logits, value))
        rolled_out = valued._replace(value=jnp.zeros_like(value))
        if mix.rollout_share > 0:
            z = evaluator.roll_out(positions, jax.random.key(memory.seed.sum()), memory.replies)
            rolled_out = by_the_rules(self.config, positions, Evaluation(logits, z))

        by_colour = jnp.outer(valued.value * mover_sign(positions), jnp.array([1, -1]))
        statistics = jnp.stack([jnp.ones_like(by_colour), by_colour], axis=-1)  # [B * K, 2, 2]
        table = memory.replies
        if table is not None:
            table = evaluator.with_replies(table, positions, valued.logits, is_expanded)
        outcomes = Outcomes(rolled_out, is_expanded, statistics * is_valued[:, None, None])
        return outcomes, Memory(memory.seed + 1, table)


rule_for.register(MixedSearchConfig, MixedPuct)
expansion_for.register(MixedSearchConfig, MixedExpansion)


def _for_some(
    function: Callable[[Position], Result], positions: Position, is_wanted: Array, others: Result
) -> Result:
    """Gives `function`'s results where `is_wanted`, bool[B], and `others` elsewhere.

    It calls `function` on a part of the batch at a time, so a few wanted positions cost little.
    """
    games = len(positions.moves)

    def one_part(carry: tuple[Result, Array]) -> tuple[Result, Array]:
        some = jnp.flatnonzero(carry[1], size=-(-games // _PARTS), fill_value=games)
        chosen = jax.tree.map(lambda field: field.at[some].get(mode="clip"), positions)
        results = function(chosen), jnp.bool(False)
        return jax.tree.map(lambda old, new: old.at[some].set(new, mode="drop"), carry, results)

    return jax.lax.while_loop(lambda carry: carry[1].any(), one_part, (others, is_wanted))[0]
