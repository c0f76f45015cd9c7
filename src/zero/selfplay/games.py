"""A round of self-play on one device: each of B slots plays M moves, game after game."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import Go, State, scoring
from zero.go.position import Position, mover_sign
from zero.search.config import SearchConfig
from zero.search.driver import nothing_known, search_knowing
from zero.search.evaluation import Evaluator
from zero.selfplay import endings, resignation
from zero.selfplay.config import SelfPlayConfig
from zero.selfplay.starts import draw_starts

_PLAIN = SelfPlayConfig()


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
    # Only in a run that resigns:
    hope: Array | None = None  # float32: the mover's
    never_resigns: Array | None = None  # bool: of its game

    def score(self) -> Array:
        return scoring.score(self.area, self.position.komi)

    def result(self) -> Array:
        """1 where Black won, -1 where White did, and 0 for a draw."""
        return jnp.sign(self.score())


class Resigning(NamedTuple):
    threshold: Array
    never: float  # the share of the games
    key: Array  # the same all through the run
    moves: Array  # that each slot has played before this round


def new_games(game: Go, slots: int) -> State:
    return jax.vmap(game.init, axis_size=slots)()


def play_round(
    game: Go,
    evaluate: Evaluator,
    search: SearchConfig,
    states: State,
    keys: Array,
    config: SelfPlayConfig = _PLAIN,
    ownership: endings.Ownership | None = None,
    resigning: Resigning | None = None,
) -> tuple[State, Moves]:
    """Plays one move for each of `keys`. Games that are unfinished go on in the next round."""

    def find_ends(
        positions: Position, value: Array, turn: Array, key: Array
    ) -> tuple[Array, Array]:
        if ownership is None or config.played_out == 1:
            return endings.by_the_rules(positions)
        return jax.lax.cond(
            turn % endings.VERDICT_INTERVAL == 0,
            lambda: endings.with_verdicts(config, ownership, positions, value, key),
            lambda: endings.by_the_rules(positions),
        )

    @jax.named_scope("rules")
    def play_move(carry: tuple[State, Any], turn: Array) -> tuple[tuple[State, Any], Moves]:
        states, known = carry
        found, known = search_knowing(evaluate, states.position, keys[turn], search, True, known)
        after = jax.vmap(game.step)(states, found.action)
        for_black = mover_sign(states.position)
        verdict_key, start_key = jax.random.split(jax.random.fold_in(keys[turn], 2))
        is_last, area = find_ends(after.position, found.value * for_black, turn, verdict_key)
        hope = never = None
        if resigning is not None:
            hope = jnp.maximum(found.value, found.best_value)
            began = resigning.moves + turn - states.position.moves
            never = resignation.never_resigns(resigning.key, began, resigning.never)
            resigns, mover = (hope < resigning.threshold) & ~never, states.position.to_play
            is_last, area = endings.with_resignations((is_last, area), resigns, mover)
        move = Moves(
            position=states.position,
            action=found.action.astype(jnp.int16),
            policy=found.policy.astype(jnp.float16),
            search_value=found.value * for_black,
            network_value=found.network_value * for_black,
            is_last=is_last,
            area=area,
            hope=hope,
            never_resigns=never,
        )
        starts = draw_starts(game, config, start_key, len(is_last))
        return (jax.vmap(_restart_if)(is_last, starts, after), known), move

    # The weights change between rounds, so nothing is known at the start of one.
    begun = states, nothing_known(states.position, search)
    (states, _), moves = jax.lax.scan(play_move, begun, jnp.arange(len(keys)))
    return states, moves


def _restart_if(is_over: Array, start: State, state: State) -> State:
    return jax.tree.map(lambda new, old: jnp.where(is_over, new, old), start, state)
