"""Uniformly random games, to time the rules and to compare one device's with another's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import Go

Playing = tuple[Any, Array]  # B games, and a digest of every observation so far


class Environment(NamedTuple):
    """The rules as functions of one game, so that another library's can be timed the same way."""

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
        """Plays `steps` moves in each game, with its legal mask and planes, restarting at ends."""

        def move(state: Any, draw: Array) -> Playing:
            state = self.step(state, choose(self.legal_actions(state), draw))
            is_over = self.is_terminal(state)
            state = jax.tree.map(lambda new, old: jnp.where(is_over, new, old), self.start, state)
            return state, self.observe(state)

        def move_all(playing: Playing, key: Array) -> tuple[Playing, None]:
            states, digest = playing
            states, planes = jax.vmap(move)(states, jax.random.uniform(key, (len(digest),)))
            # Unless every step's planes affect the result, the compiler computes only the last.
            return (states, planes ^ digest), None

        return jax.lax.scan(move_all, playing, jax.random.split(jax.random.key(0), steps))[0]


def choose(legal: Array, draw: Array) -> Array:
    """Returns the action that `draw`, uniform on [0, 1), selects from `legal`, bool[actions].

    Drawing a random number for each action would add a quarter to the time of the rules.
    """
    seen = jnp.cumsum(legal, dtype=jnp.int16)
    return jnp.sum(seen <= (draw * seen[-1]).astype(jnp.int16), dtype=jnp.int32)
