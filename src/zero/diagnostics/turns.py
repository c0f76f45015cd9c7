"""How many turns self-play's loops make, where the games decide that and not the program.

A loop runs until the last game of its batch is done, so the counts grow slowly with the batch.
Each loop is known by the `jax.named_scope` around it:

- `tree`: a descent, a level a turn. Stock mctx's backup is charged as many.
- `flood`: a flood fill of the rules, two steps a turn.
- `chains`: the count of liberties, a step along every chain a turn.
- `superko`: a candidate for a repeated board a turn.
"""

import collections
import contextlib
import statistics
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap
from jax.extend import source_info_util

from zero.go import Go, State
from zero.nets.model import Model
from zero.search.evaluation import Evaluator
from zero.selfplay.config import TrainConfig
from zero.selfplay.games import new_games, play_round

Turns = dict[str, float]
_LOOPS = ("flood", "chains", "superko")
_MOVES = 2


def assumed(config: TrainConfig) -> Turns:
    return {
        "tree": 6 if config.search.simulations < 800 else 20,
        "flood": config.size,
        "chains": 2 * config.size,
        "superko": 3,
    }


def measured(config: TrainConfig, model: Model, games: int) -> Turns:
    """Means over searches of `games` positions at once, from all through the model's games."""
    game, evaluate = Go(config.size, config.komi), model.network.evaluator(model.variables)
    states = states_of_play(game, evaluate, config, games)
    search, keys = (
        config.search.replace(backend="zero"),
        jax.random.split(jax.random.key(0), _MOVES),
    )
    with _counting() as counts:
        jax.jit(play_round, static_argnums=(0, 2))(game, evaluate, search, states, keys)
    means = {name: statistics.fmean(turns) for name, turns in counts.items()}
    return assumed(config) | means


def states_of_play(game: Go, evaluate: Evaluator, config: TrainConfig, count: int) -> State:
    """Drawn evenly from the moves of a few games, which are played with a short search."""
    search = config.search.replace(simulations=min(4, config.search.simulations), backend="zero")

    @jax.jit
    def draw(evaluate: Evaluator) -> State:
        def move(states: State, key: Array) -> tuple[State, State]:
            return play_round(game, evaluate, search, states, key[None])[0], states

        keys = jax.random.split(jax.random.key(0), 3 * game.size**2)
        every = jax.lax.scan(move, new_games(game, 16), keys)[1]
        drawn = jnp.resize(jax.random.permutation(keys[0], 16 * len(keys)), (count,))
        return jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2)[drawn], every)

    return draw(evaluate)


@contextlib.contextmanager
def _counting() -> Iterator[dict[str, list[int]]]:
    """Loops that are traced in this block report their turns each time that they run."""
    counts: dict[str, list[int]] = collections.defaultdict(list)
    plain_loop = jax.lax.while_loop

    def counting_loop(goes_on: Callable[[Any], Any], step: Callable[[Any], Any], start: Any) -> Any:
        scopes = str(source_info_util.current_name_stack())
        name = next((name for name in _LOOPS if name in scopes), "tree")
        turns, end = plain_loop(
            lambda carry: goes_on(carry[1]),
            lambda carry: (carry[0] + 1, step(carry[1])),
            (0, start),
        )
        jax.debug.callback(lambda turns: counts[name].append(int(turns)), _most(turns))
        return end

    jax.clear_caches()  # Or functions that were traced before would keep their plain loops.
    try:
        with mock.patch.object(jax.lax, "while_loop", counting_loop):
            yield counts
        jax.effects_barrier()
    finally:
        jax.clear_caches()


@custom_vmap
def _most(turns: Array) -> Array:
    return turns


_most.def_vmap(lambda size, is_batched, turns: (_most(turns.max()), False))
