"""A round of self-play on one device: each of B slots plays M moves, game after game."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import Go, State, scoring
from zero.go.position import Position, mover_sign
from zero.search.config import SearchConfig
from zero.search.driver import search_knowing
from zero.search.evaluation import Evaluator, Known


class Moves(struct.PyTreeNode):
    """What self-play records. Leading axes are [moves, slots], and values are Black's.

    Runs store these fields by name: a change needs a new run format.
    """

    position: Position  # before the move
    action: Array  # int16
    policy: Array  # float16[..., actions]: the search's
    search_value: Array  # float32
    network_value: Array  # float32
    is_last: Array  # bool: the move ended its game
    area: Array  # uint32[..., 2, size]: the game's final areas, once it has ended

    def score(self) -> Array:
        return scoring.score(self.area, self.position.komi)

    def result(self) -> Array:
        """1 where Black won, -1 where White did, and 0 for a draw."""
        return jnp.sign(self.score())


def new_games(game: Go, slots: int) -> State:
    return jax.vmap(game.init, axis_size=slots)()


def play_round(
    game: Go, evaluate: Evaluator, config: SearchConfig, states: State, keys: Array
) -> tuple[State, Moves]:
    """Plays one move for each of `keys`. Games that are unfinished go on in the next round."""
    start = game.init()

    def restart_if(is_over: Array, state: State) -> State:
        return jax.tree.map(lambda new, old: jnp.where(is_over, new, old), start, state)

    @jax.named_scope("rules")
    def play_move(carry: tuple[State, Any], key: Array) -> tuple[tuple[State, Any], Moves]:
        states, known = carry
        found, known = search_knowing(evaluate, states.position, key, config, True, known)
        after = jax.vmap(game.step)(states, found.action)
        is_last = jax.vmap(game.is_terminal)(after)
        for_black = mover_sign(states.position)
        move = Moves(
            position=states.position,
            action=found.action.astype(jnp.int16),
            policy=found.policy.astype(jnp.float16),
            search_value=found.value * for_black,
            network_value=found.network_value * for_black,
            is_last=is_last,
            area=jax.vmap(scoring.areas_if)(is_last, after.position),
        )
        return (jax.vmap(restart_if)(is_last, after), known), move

    # The weights change between rounds, so nothing is known at the start of one.
    (states, _), moves = jax.lax.scan(play_move, (states, Known.nothing(states.position)), keys)
    return states, moves
