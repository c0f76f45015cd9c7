"""Uniformly random games, to time the rules and to compare one device's with another's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import Go

Playing = tuple[Any, Array]  # B games, and a digest of every observation so far


class Environment(NamedTuple):
    """Functions of one game. An experiment puts another library's here."""

    start: Any
    step: Callable[[Any, Array], Any]
    legal_actions: Callable[[Any], Array]
    observe: Callable[[Any], Array]
    is_terminal: Callable[[Any], Array]

    @classmethod
    def of(cls, game: Go) -> "Environment":
        return cls(game.init(), game.step, game.legal_actions, game.observe, game.is_terminal)

    def begin(self, games: int) -> Playing:
        return jax.vmap(lambda: (self.start, self.observe(self.start)), axis_size=games)()

    def play(self, playing: Playing, steps: int) -> Playing:
        """Makes the mask and the planes at each step, and restarts finished games."""

        def move(state: Any, draw: Array) -> Playing:
            state = self.step(state, choose(self.legal_actions(state), draw))
            is_over = self.is_terminal(state)
            state = jax.tree.map(lambda new, old: jnp.where(is_over, new, old), self.start, state)
            return state, self.observe(state)

        def move_all(playing: Playing, key: Array) -> tuple[Playing, None]:
            states, digest = playing
            states, planes = jax.vmap(move)(states, jax.random.uniform(key, (len(digest),)))
            # Folded into the result, or the compiler would make only the last step's planes.
            return (states, planes ^ digest), None

        return jax.lax.scan(move_all, playing, jax.random.split(jax.random.key(0), steps))[0]


def choose(legal: Array, draw: Array) -> Array:
    """The legal action that a draw from [0, 1) selects.

    A random number for each action would cost a quarter as much as the rules being timed.
    """
    seen = jnp.cumsum(legal, dtype=jnp.int16)
    return jnp.sum(seen <= (draw * seen[-1]).astype(jnp.int16), dtype=jnp.int32)
