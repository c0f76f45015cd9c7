"""Games between policy networks, with no search. G is the games, and L the most moves."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.alphago import rollouts
from zero.go import Go, State
from zero.go.position import is_terminal, max_moves
from zero.nets.network import Network, Variables
from zero.selfplay.games import new_games
from zero.supervised.data.replaying import Scripts


class Games(NamedTuple):
    actions: Array  # int16[G, L], with passes after each game's end
    lengths: Array  # int32[G]
    results: Array  # float32[G]: Black's

    def scripts(self, game: Go) -> Scripts:
        count = len(self.lengths)
        empty = jnp.zeros((count, 2, game.size, game.size), bool)
        return Scripts(empty, jnp.zeros(count, jnp.int32), jnp.full(count, game.komi), self.actions)


def either(is_first: Array, first: Variables, second: Variables) -> Variables:
    return jax.tree.map(lambda one, other: jnp.where(is_first, one, other), first, second)


def play(
    game: Go,
    network: Network,
    weights_at: Callable[[Array], Variables],
    count: int,
    key: Array,
    random_move: Array | int = -1,
) -> Games:
    """Every move is drawn from the policy of `weights_at(move)`, among the sensible ones.

    Moves count from 0. The one numbered `random_move` is any legal point instead.
    """

    def step(carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        states, actions, move = carry
        positions, move_key = states.position, jax.random.fold_in(key, move)
        logits = network.predict(weights_at(move), positions).policy_logits
        action = rollouts.draw(logits, positions, move_key)
        legal = jnp.where(jax.vmap(game.legal_actions)(states), 0, -jnp.inf).at[:, -1].set(-100)
        action = jnp.where(move == random_move, jax.random.categorical(move_key, legal), action)
        action = jnp.where(is_terminal(positions), game.size**2, action)
        actions = actions.at[:, move].set(action.astype(jnp.int16))
        return jax.vmap(game.step)(states, action), actions, move + 1

    passes = jnp.full((count, max_moves(game.size)), game.size**2, jnp.int16)
    states, actions, _ = jax.lax.while_loop(
        lambda carry: ~is_terminal(carry[0].position).all(),
        step,
        (new_games(game, count), passes, jnp.int32(0)),
    )
    return Games(actions, states.position.moves, jnp.sign(jax.vmap(game.score)(states)))
