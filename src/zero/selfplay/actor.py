"""Self-play on the devices: playing a round, storing it, and drawing examples from the window."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import Go, State, scoring
from zero.go.position import mover_sign
from zero.nets.head import Example
from zero.nets.network import Network, Variables
from zero.runtime import devices, seeds
from zero.search import driver
from zero.search.config import SearchConfig
from zero.selfplay import summary
from zero.selfplay.config import ResignationConfig, SelfPlayConfig
from zero.selfplay.games import Moves, Resigning, play_round, round_shapes
from zero.selfplay.replay import Replay, Window
from zero.selfplay.summary import SampleGame, Tally


@dataclasses.dataclass(frozen=True)
class Actor:
    network: Network
    game: Go
    search: SearchConfig
    config: SelfPlayConfig
    resignation: ResignationConfig

    @devices.program(donate=(1,))
    def play(
        self, variables: Variables, states: State, seed: Array, rounds: Array, threshold: Array
    ) -> tuple[State, Moves]:
        """Plays the round that follows `rounds` others. `threshold` is the paper's v_resign."""
        resigning = None
        if self.resignation.false_rate:
            key = devices.device_key(seeds.stream(seed, seeds.RESIGN))
            resigning = Resigning(
                threshold, self.resignation.never, key, rounds * self.config.moves
            )
        return play_round(
            self.game,
            self.network.evaluator(variables),
            self.search,
            states,
            jax.random.split(seeds.device_key(seed, seeds.PLAY, rounds), self.config.moves),
            self.config,
            resigning,
        )

    def evaluations(self) -> int:
        """The positions that the network evaluates in a round, over all devices."""
        return self.config.games * self.config.moves * driver.evaluations(self.search)

    def round_shapes(self, slots: int) -> Moves:
        resigns = bool(self.resignation.false_rate)
        return round_shapes(self.game.size, self.config.moves, slots, resigns)


class Stored(NamedTuple):
    tally: Tally  # with a row for every device, so that each host learns of every game
    sample: SampleGame
    can_draw: Array  # bool[]: whether the window has a position to learn from on every device


@dataclasses.dataclass(frozen=True)
class Recorder:
    window: Window

    @devices.program(donate=(0,))
    def store(self, replay: Replay, moves: Moves, rounds: Array) -> tuple[Replay, Stored]:
        replay, finished = self.window.append(replay, moves, rounds)
        tally = jax.lax.all_gather(summary.tally(finished), devices.AXIS)
        fewest = jax.lax.pmin(self.window.drawable(replay, rounds + 1).sum(), devices.AXIS)
        sample = summary.sample_game(finished, replay.written)
        return replay, Stored(tally, sample, can_draw=fewest > 0)


class ReplaySource(struct.PyTreeNode):
    """The learner's `Source`: the window as it stands after `rounds` rounds."""

    window: Window = struct.field(pytree_node=False)
    replay: Replay
    rounds: Any

    def draw(self, step: Array, key: Array, count: int) -> Example:
        return jax.vmap(_example)(*self.window.draw(self.replay, self.rounds, key, count))


def _example(move: Moves, later_value: Array) -> Example:
    sign = mover_sign(move.position)
    # A game that might have been resigned has no count to learn from.
    counted = sign if move.never_resigns is None else jnp.where(move.never_resigns, sign, jnp.nan)
    return Example(
        position=move.position,
        action=move.action.astype(jnp.int32),
        policy=move.policy.astype(jnp.float32),
        result=sign * move.result(),
        later_value=sign * later_value,
        ownership=counted * scoring.ownership(move.area),
        score=counted * move.score(),
        weight=jnp.float32(1),
    )
