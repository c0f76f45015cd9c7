"""How the B games of self-play end: by the rules, by a verdict, or by resignation.

A *verdict* ends a game whose outcome is clear, and takes its areas from the network.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import bitboard, scoring
from zero.go.position import Position, is_terminal, mover_first, mover_sign
from zero.selfplay.config import SelfPlayConfig

VERDICT_INTERVAL = 4  # moves
_SURE = 0.9  # A search value beyond this decides the winner.


class Ending(NamedTuple):
    is_over: Array  # bool[B]
    area: Array  # uint32[B, 2, size]: Black's and White's, which count only where `is_over`

    def or_else(self, other: "Ending", where: Array) -> "Ending":
        """Lets `other` end the games that go on, `where` (bool[] or bool[B]) it is allowed to."""
        area = jnp.where(self.is_over[:, None, None], self.area, other.area)
        return Ending(self.is_over | other.is_over & where, area)


def by_the_rules(positions: Position) -> Ending:
    is_over = is_terminal(positions)
    return Ending(is_over, jax.vmap(scoring.areas_if)(is_over, positions))


def by_resignation(positions: Position, resigns: Array) -> Ending:
    """The side to move resigns. The game has no count, so its winner is given the whole board."""
    nothing = jnp.zeros_like(positions.atari)
    area = jnp.stack([nothing, bitboard.complement(nothing)], axis=1)
    return Ending(resigns, jax.vmap(mover_first)(area, positions.to_play))


def by_verdict(
    config: SelfPlayConfig, positions: Position, ownership: Array, value: Array, key: Array
) -> Ending:
    """Ends the games that are decided and nearly settled.

    The network's `ownership`, [B, size, size], and the search's `value`, [B], are for the side to
    move. Each point's owner is drawn by the network's odds, so that as a target it teaches no more
    certainty than the network had.
    """
    is_own = jax.random.bernoulli(key, (1 + ownership) / 2)
    area = bitboard.pack(jnp.stack([is_own, ~is_own], axis=1))
    area = jax.vmap(mover_first)(area, positions.to_play)
    result = jnp.sign(scoring.score(area, positions.komi)) * mover_sign(positions)
    is_settled = jnp.abs(ownership).mean(axis=(1, 2)) >= config.settled
    # The first slots play their games out, which keeps the network's odds true.
    may_stop = jnp.arange(len(area)) >= config.played_out * len(area)
    return Ending((value * result > _SURE) & is_settled & may_stop, area)
