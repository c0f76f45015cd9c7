"""What a search learns about a position: the evaluator's view, corrected by the rules.

B is the batch, A the actions.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import position as rules
from zero.go import scoring, symmetry
from zero.go.position import Position
from zero.runtime.packing import pack
from zero.search.config import SearchConfig

ILLEGAL = float(np.finfo(np.float32).min)  # The logit that mctx itself gives an invalid action.
RECALL_PARTS = 8

Result = TypeVar("Result")

# B positions to the fields of an `Evaluation`, of which it may leave out the last.
Evaluator = Callable[[Position], tuple[Array, ...]]


class Evaluation(NamedTuple):
    """For the side to move."""

    logits: Array  # [B, A]
    value: Array  # [B]: the expected result, from -1 to 1, to which `judge` adds the lead's utility
    lead: Array | None = None  # [B]: in points

    def with_lead(self) -> "Evaluation":
        return self._replace(lead=jnp.zeros_like(self.value)) if self.lead is None else self


def under_random_symmetries(evaluate: Evaluator, key: Array) -> Evaluator:
    """Evaluates d_i(s) for each position s, with d_i one of the 8 symmetries (Silver et al.)."""

    def evaluate_turned(positions: Position) -> tuple[Array, ...]:
        chosen = symmetry.hashed(positions, jax.random.bits(key, positions.moves.shape, jnp.uint32))
        logits, *values = evaluate(jax.vmap(symmetry.transform_position)(positions, chosen))
        return jax.vmap(symmetry.transform_policy)(logits, symmetry.inverse(chosen)), *values

    return evaluate_turned


def score_utility(lead: Array | None, config: SearchConfig, size: int) -> Array | float:
    """In proportion to the lead, so that a point counts for the same however the game stands."""
    return 0.0 if lead is None or not config.score_weight else config.score_weight / size * lead


class Known(NamedTuple):
    """A position in each game that has been judged already."""

    position: Position
    evaluation: Evaluation

    @classmethod
    def nothing(cls, positions: Position) -> "Known":
        unreal = positions.replace(moves=positions.moves - 1)
        logits = jnp.zeros((len(positions.moves), positions.size**2 + 1))
        return cls(unreal, Evaluation(logits, logits[:, 0], logits[:, 0]))


@jax.named_scope("rules")
def judge(evaluate: Evaluator, config: SearchConfig, positions: Position) -> Evaluation:
    return by_the_rules(config, positions, Evaluation(*evaluate(positions)))


def by_the_rules(config: SearchConfig, positions: Position, seen: Evaluation) -> Evaluation:
    """Gives moves that aren't to be searched the logit ILLEGAL, and finished games their result."""
    logits, value, lead = seen
    allowed = jax.vmap(rules.legal_actions)(positions)
    chex.assert_equal_shape([logits, allowed])
    chex.assert_equal_shape([value, positions.moves])

    is_exact = jax.vmap(rules.is_terminal)(positions)
    may_end = is_exact | (positions.passes > 0)
    areas = jax.vmap(scoring.areas_if)(may_end, positions)
    score = scoring.score(areas, positions.komi) * rules.mover_sign(positions)
    if config.pass_lookahead:
        # A small search rarely tries a pass in answer to a pass. Without this, a young network
        # learns to pass with dead stones on the board, which then count as alive.
        is_won = may_end & (score > 0)
        value = jnp.where(is_won, 1.0, value)
        if config.score_weight and lead is not None:
            is_won &= lead < score + 1  # Or the loser could save its dead stones with a pass.
        allowed &= ~is_won[:, None] | (jnp.arange(logits.shape[1]) == positions.size**2)
        is_exact |= is_won
    lead = None if lead is None else jnp.where(is_exact, score, lead)
    value = jnp.where(is_exact, jnp.sign(score), value)
    value += score_utility(lead, config, positions.size)
    return Evaluation(jnp.where(allowed, logits, ILLEGAL), value, lead)


@jax.named_scope("roots")
def recall(
    evaluate: Evaluator, config: SearchConfig, positions: Position, known: Known
) -> Evaluation:
    """Judges only the positions that aren't known.

    A move leads to a node of its own search, so few are new: a game's first position, one where
    superko bars more than simple ko, and one after an opening move that was drawn unsearched.
    """
    is_new = jnp.any(pack(positions).words != pack(known.position).words, axis=1)
    return for_some(
        lambda some: judge(evaluate, config, some).with_lead(), positions, is_new, known.evaluation
    )


def for_some(
    function: Callable[[Position], Result], positions: Position, is_wanted: Array, others: Result
) -> Result:
    """Calls `function` on a part of the batch at a time, until it has seen the wanted positions."""
    games = len(positions.moves)

    def judge_some(carry: tuple[Result, Array]) -> tuple[Result, Array]:
        some = jnp.flatnonzero(carry[1], size=-(-games // RECALL_PARTS), fill_value=games)
        chosen = jax.tree.map(lambda field: field.at[some].get(mode="clip"), positions)
        judged = function(chosen), jnp.bool(False)
        return jax.tree.map(lambda old, new: old.at[some].set(new, mode="drop"), carry, judged)

    return jax.lax.while_loop(lambda carry: carry[1].any(), judge_some, (others, is_wanted))[0]
