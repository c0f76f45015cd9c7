"""A short text that changes whenever the search would play differently.

Stored games are found by it, so a changed search is never given the results of the old one. It is
a digest of what small searches do, and so isn't changed by a faster way to do the same.
"""

import functools
import hashlib

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import Go, State, superko
from zero.go.position import Position
from zero.search import driver
from zero.search.config import SearchConfig

_SIZE, _GAMES, _MOVES = 3, 16, 8  # Some of these games have ended, and some follow a pass.


def arbitrary_view(position: Position) -> tuple[Array, Array, Array]:
    """Logits, a value and a lead that depend on the stones alone, and are exact on any device."""
    seed = superko.fingerprint(position.boards[0])[2]
    ranks = ((1 + seed % 100) * jnp.arange(position.size**2 + 1) + seed % 97) % 101
    return ranks / 32, (seed % 1024) / 1024 - 0.5, (seed % 7) - 3.0


@functools.cache
def signature(config: SearchConfig) -> str:
    @jax.jit
    def visits(actions: Array) -> tuple[Array, Array]:
        game = Go(_SIZE, komi=0.5)

        def step(states: State, action: Array) -> tuple[State, None]:
            return jax.vmap(game.step)(states, action), None

        states, _ = jax.lax.scan(step, jax.vmap(game.init, axis_size=_GAMES)(), actions)
        evaluate, key = jax.vmap(arbitrary_view), jax.random.key(0)
        found = driver.search(evaluate, states.position, key, config, explore=False)
        return found.visits, found.action

    actions = np.arange(_MOVES * _GAMES).reshape(_GAMES, _MOVES).T ** 2 % 31 % (_SIZE**2 + 1)
    found = np.column_stack(visits(actions))
    return hashlib.sha256(found.astype("<i4").tobytes()).hexdigest()[:8]
