"""How the games of self-play begin: with a varied komi, and some with a handicap."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import BLACK, WHITE, Go, State
from zero.go.game import begin
from zero.go.handicap import handicap_points
from zero.go.position import set_up
from zero.selfplay.config import SelfPlayConfig

STONE_POINTS = 14  # A handicap stone is worth about twice a fair komi.


def draw_starts(game: Go, config: SelfPlayConfig, key: Array, slots: int) -> State:
    """A new game for each slot."""
    # One draw serves for all four choices, because each draw is slow to compile.
    offset, kind, count, compensation = jax.random.uniform(key, (4, slots), minval=1e-7)
    # The tails of Laplace's distribution give a few games that are far from even.
    laplace = jnp.where(offset < 0.5, 1, -1) * jnp.log(2 * jnp.minimum(offset, 1 - offset))
    most = max(2, game.size // 2)
    is_handicap = kind < config.handicap_share
    stones = jnp.where(is_handicap, 2 + (count * (most - 1)).astype(jnp.int32), 0)
    # White gets from nothing, as people play, to 1.5 times what would make the game even.
    komi = jnp.where(
        is_handicap,
        _in_halves(1.5 * compensation * STONE_POINTS * (stones - 0.5)),
        game.komi + _in_halves(config.komi_spread * laplace),
    )
    boards = jnp.asarray(_handicap_boards(game.size, most))[stones]
    no_atari = jnp.zeros_like(boards[:, BLACK])
    positions = jax.vmap(set_up)(boards, jnp.where(is_handicap, WHITE, BLACK), komi, no_atari)
    return jax.vmap(begin)(positions)


def _in_halves(points: Array) -> Array:
    return jnp.round(2 * points) / 2


def _handicap_boards(size: int, most: int) -> np.ndarray:
    """The first board for each number of stones from 0, uint32[most + 1, 2, size]."""
    boards = np.zeros((most + 1, 2, size), np.uint32)
    for stones, board in enumerate(boards):
        for point in handicap_points(size, stones):
            board[BLACK, point // size] |= 1 << point % size
    return boards
