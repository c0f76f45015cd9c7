"""How self-play's games begin: with a varied komi, and some with a handicap."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import BLACK, WHITE, Go, State
from zero.go.handicap import handicap_points
from zero.selfplay.config import SelfPlayConfig

STONE_POINTS = 14  # What a handicap stone is worth: about twice a fair komi.


def draw_starts(game: Go, config: SelfPlayConfig, key: Array, slots: int) -> State:
    komi_key, kind_key, stones_key, amends_key = jax.random.split(key, 4)
    # Laplace's tails give a few games that are far from even.
    komi = game.komi + _in_halves(config.komi_spread * jax.random.laplace(komi_key, (slots,)))
    most = max(2, game.size // 2) if config.handicap_share else 0
    stones = jnp.where(
        jax.random.bernoulli(kind_key, config.handicap_share, (slots,)),
        jax.random.randint(stones_key, (slots,), 2, most + 1),
        0,
    )
    # From nothing, as people play, to half as much again as would make the game even.
    amends = jax.random.uniform(amends_key, (slots,), maxval=1.5) * STONE_POINTS * (stones - 0.5)
    komi = jnp.where(stones > 0, _in_halves(amends), komi)
    with jax.ensure_compile_time_eval():
        setups = [_handicap_game(game, count) for count in range(most + 1)]
    starts = jax.tree.map(lambda *each: jnp.stack(each)[stones], *setups)
    return starts.replace(position=starts.position.replace(komi=komi))


def _in_halves(points: Array) -> Array:
    return jnp.round(2 * points) / 2


def _handicap_game(game: Go, stones: int) -> State:
    black = np.isin(np.arange(game.size**2), handicap_points(game.size, stones))
    return game.init(black=black.reshape(game.size, -1), to_play=WHITE if stones else BLACK)
