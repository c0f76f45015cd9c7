"""What a search learns about a position: the evaluator's outputs, corrected by the rules.

B is the size of the batch, and A the number of actions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import position as rules
from zero.go import scoring, symmetry
from zero.go.position import Position
from zero.search.config import SearchConfig

ILLEGAL = float(np.finfo(np.float32).min)  # The logit that mctx itself gives an invalid action.

# Maps B positions to the fields of an `Evaluation`, of which it may leave out the lead. For
# self-play's verdicts, ownership for the side to move, [B, size, size], may follow the lead.
Evaluator = Callable[[Position], tuple[Array, ...]]


class Evaluation(NamedTuple):
    """B positions, as the side to move sees them."""

    logits: Array  # [B, A]
    value: Array  # [B]: the expected result, from -1 to 1; `by_the_rules` adds `score_utility`
    lead: Array | None = None  # [B]: in points


def split_outputs(outputs: tuple[Array, ...]) -> tuple[Evaluation, Array | None]:
    """An evaluator's outputs as an `Evaluation`, and the ownership if there is any."""
    return Evaluation(*outputs[:3]), outputs[3] if len(outputs) > 3 else None


def under_random_symmetries(evaluate: Evaluator, key: Array) -> Evaluator:
    """Evaluates d_i(s) for each position s, with d_i one of the 8 symmetries (Silver et al.)."""

    def evaluate_turned(positions: Position) -> tuple[Any, ...]:
        chosen = symmetry.hashed(positions, jax.random.bits(key, positions.moves.shape, jnp.uint32))
        turned, back = (
            jax.vmap(symmetry.transform_position)(positions, chosen),
            symmetry.inverse(chosen),
        )
        seen, ownership = split_outputs(outputs := evaluate(turned))
        logits = jax.vmap(symmetry.transform_policy)(seen.logits, back)
        if ownership is not None:
            ownership = jax.vmap(symmetry.transform_grid)(ownership, back)
        return (logits, seen.value, seen.lead, ownership)[: len(outputs)]

    return evaluate_turned


def score_utility(lead: Array | None, config: SearchConfig, size: int) -> Array | float:
    """What a lead adds to a value. It is linear, so a point is worth the same in any game."""
    return 0.0 if lead is None or not config.score_weight else config.score_weight / size * lead


def judge(evaluate: Evaluator, config: SearchConfig, positions: Position) -> Evaluation:
    """Evaluates the positions, and corrects the outputs by the rules."""
    return by_the_rules(config, positions, split_outputs(evaluate(positions))[0])


@jax.named_scope("rules")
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
            is_won &= lead < score + 1  # Otherwise a pass would save the loser's dead stones.
        allowed &= ~is_won[:, None] | (jnp.arange(logits.shape[1]) == positions.size**2)
        is_exact |= is_won
    lead = None if lead is None else jnp.where(is_exact, score, lead)
    value = jnp.where(is_exact, jnp.sign(score), value)
    value += score_utility(lead, config, positions.size)
    if config.prior_temperature != 1:
        logits /= config.prior_temperature
    return Evaluation(jnp.where(allowed, logits, ILLEGAL), value, lead)
