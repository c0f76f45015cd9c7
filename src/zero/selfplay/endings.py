"""How self-play's games end: by the rules, by a verdict once their outcome is clear, or resigned.

B is the games. Areas are uint32[B, 2, size].
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import bitboard, scoring
from zero.go.position import Position, is_terminal, mover_first
from zero.selfplay.config import SelfPlayConfig

VERDICT_INTERVAL = 4  # moves; a verdict costs an evaluation
_SURE = 0.9  # A search's value beyond this decides the winner.

# B positions to the network's ownership for the mover, [B, size, size].
Ownership = Callable[[Position], Array]


def by_the_rules(positions: Position) -> tuple[Array, Array]:
    """Which games are over, and their areas."""
    is_over = is_terminal(positions)
    return is_over, jax.vmap(scoring.areas_if)(is_over, positions)


def with_resignations(
    ends: tuple[Array, Array], resigns: Array, resigners: Array
) -> tuple[Array, Array]:
    """A resigned game has no count, so its winner is given the whole board."""
    is_over, area = ends
    lost = jnp.zeros_like(area[:, 0])
    conceded = jax.vmap(mover_first)(jnp.stack([lost, bitboard.complement(lost)], 1), resigners)
    return is_over | resigns, jnp.where(is_over[:, None, None], area, conceded)


def with_verdicts(
    config: SelfPlayConfig, predict: Ownership, positions: Position, black_value: Array, key: Array
) -> tuple[Array, Array]:
    """Also ends games that are decided and nearly settled. `black_value` is the search's, [B].

    The owner of each point is drawn by the network's odds, so that as a target it teaches no more
    certainty than the network had.
    """
    ownership = predict(positions)
    is_own = jax.random.bernoulli(key, (1 + ownership) / 2)
    drawn = bitboard.pack(jnp.stack([is_own, ~is_own], axis=1))
    drawn = jax.vmap(mover_first)(drawn, positions.to_play)
    is_decided = black_value * jnp.sign(scoring.score(drawn, positions.komi)) > _SURE
    is_settled = jnp.abs(ownership).mean(axis=(1, 2)) >= config.settled
    # The games that are played out keep the network's odds true.
    may_stop = jnp.arange(len(drawn)) >= config.played_out * len(drawn)
    is_over, counted = by_the_rules(positions)
    area = jnp.where(is_over[:, None, None], counted, drawn)
    return is_over | is_decided & is_settled & may_stop, area
