"""A round of self-play on one device: each of B slots plays M moves, game after game."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import DTypeLike

from zero.go import Go, State, scoring
from zero.go.position import Position, mover_sign
from zero.runtime.hoisting import hoisted
from zero.search import driver
from zero.search.config import SearchConfig
from zero.search.evaluation import Evaluator
from zero.search.growing import Search
from zero.selfplay import endings, resignation
from zero.selfplay.config import SelfPlayConfig
from zero.selfplay.starts import draw_starts

# Every game has the run's komi and no handicap, and is played to its end.
PLAIN_GAMES = SelfPlayConfig(komi_spread=0, handicap_share=0, played_out=1)


class Moves(struct.PyTreeNode):
    """What self-play records. The leading axes are [M, B], and values are Black's.

    Runs store these fields by name, so a change needs a new run format.
    """

    position: Position  # before the move
    action: Array  # int16
    policy: Array  # float16[..., actions]: the search's improved policy
    search_value: Array  # float32
    network_value: Array  # float32
    is_last: Array  # bool: the move ended its game
    area: Array  # uint32[..., 2, size]: the game's final areas, once it has ended
    # Only a run with resignation has these two.
    resignation_value: Array | None = None  # float32: the mover resigns if it is under v_resign
    never_resigns: Array | None = None  # bool: resignation is switched off in this game

    def score(self) -> Array:
        """Black's final lead in points."""
        return scoring.score(self.area, self.position.komi)

    def result(self) -> Array:
        """1 where Black won, -1 where White did, and 0 for a draw."""
        return jnp.sign(self.score())


class Resigning(NamedTuple):
    """How the games of a round resign."""

    threshold: Array  # float32[]: v_resign
    never: float  # the share of the games that never resign
    key: Array  # picks those games, and is the same all through the run
    moves: Array  # int32[]: the moves that each slot has played before this round


def new_games(game: Go, slots: int) -> State:
    return jax.vmap(game.init, axis_size=slots)()


def play_round(
    game: Go,
    evaluate: Evaluator,
    search: SearchConfig,
    states: State,
    keys: Array,
    config: SelfPlayConfig = PLAIN_GAMES,
    resigning: Resigning | None = None,
) -> tuple[State, Moves]:
    """Plays one move for each of `keys`. Unfinished games go on in the next round.

    A game can end by a verdict only if `evaluate` returns ownership as its fourth output.
    """
    evaluate = hoisted(evaluate, states.position)

    @jax.named_scope("rules")
    def play_move(
        carry: tuple[State, Search | None], turn: Array
    ) -> tuple[tuple[State, Search | None], Moves]:
        states, kept = carry
        position, for_black = states.position, mover_sign(states.position)
        search_key, verdict_key, start_key = jax.random.split(keys[turn], 3)
        found, ownership, kept = driver.search_on(
            evaluate, position, search_key, search, True, kept
        )
        after = jax.vmap(game.step)(states, found.action)
        ending = endings.by_the_rules(after.position)
        if ownership is not None and config.played_out < 1:
            verdict = endings.by_verdict(config, position, ownership, found.value, verdict_key)
            ending = ending.or_else(verdict, where=turn % endings.VERDICT_INTERVAL == 0)
        value = never = None
        if resigning is not None:
            value = jnp.maximum(found.value, found.best_value)
            began = resigning.moves + turn - position.moves
            never = resignation.never_resigns(resigning.key, began, resigning.never)
            resigned = endings.by_resignation(position, value < resigning.threshold)
            ending = ending.or_else(resigned, where=~never)
        move = Moves(
            position=position,
            action=found.action.astype(jnp.int16),
            policy=found.policy.astype(jnp.float16),
            search_value=found.value * for_black,
            network_value=found.network_value * for_black,
            is_last=ending.is_over,
            area=ending.area,
            resignation_value=value,
            never_resigns=never,
        )
        starts = draw_starts(game, config, start_key, len(for_black))
        return (jax.vmap(_restart_if)(ending.is_over, starts, after), kept), move

    # The weights change between rounds, so no tree is kept from the last one.
    begun = states, driver.empty_trees(states.position, search)
    (states, _), moves = jax.lax.scan(play_move, begun, jnp.arange(len(keys)))
    return states, moves


def _restart_if(is_over: Array, start: State, state: State) -> State:
    return jax.tree.map(lambda new, old: jnp.where(is_over, new, old), start, state)


def round_shapes(size: int, moves: int, slots: int, resigns: bool) -> Moves:
    """The shapes and types of what `play_round` records, without tracing a search."""

    def each(dtype: DTypeLike, *shape: int) -> Any:
        return jax.ShapeDtypeStruct((moves, slots, *shape), dtype)

    position = jax.eval_shape(Go(size).init).position
    return Moves(
        position=jax.tree.map(lambda field: each(field.dtype, *field.shape), position),
        action=each(jnp.int16),
        policy=each(jnp.float16, size * size + 1),
        search_value=each(jnp.float32),
        network_value=each(jnp.float32),
        is_last=each(bool),
        area=each(jnp.uint32, 2, size),
        resignation_value=each(jnp.float32) if resigns else None,
        never_resigns=each(bool) if resigns else None,
    )
