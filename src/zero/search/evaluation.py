"""What a search learns about a position: the evaluator's view, corrected by the rules.

B is the batch, A the actions.
"""

from collections.abc import Callable
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import position as rules
from zero.go import scoring
from zero.go.position import Position
from zero.search.config import SearchConfig

ILLEGAL = float(np.finfo(np.float32).min)  # The logit that mctx itself gives an invalid action.

# B positions to the fields of an `Evaluation`, of which it may leave out the last.
Evaluator = Callable[[Position], tuple[Array, ...]]


class Evaluation(NamedTuple):
    """For the side to move."""

    logits: Array  # [B, A]
    value: Array  # [B]: the expected result, from -1 to 1
    lead: Array | None = None  # [B]: in points; a search averages it but isn't steered by it


@jax.named_scope("rules")
def judge(evaluate: Evaluator, config: SearchConfig, positions: Position) -> Evaluation:
    """Gives moves that aren't to be searched the logit ILLEGAL, and finished games their result."""
    logits, value, lead = Evaluation(*evaluate(positions))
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
        allowed &= ~is_won[:, None] | (jnp.arange(logits.shape[1]) == positions.size**2)
        is_exact |= is_won
    return Evaluation(
        logits=jnp.where(allowed, logits, ILLEGAL),
        value=jnp.where(is_exact, jnp.sign(score), value),
        lead=None if lead is None else jnp.where(is_exact, score, lead),
    )
