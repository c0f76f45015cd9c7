"""The three programs that the devices run in an iteration of self-play: play, store and learn."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.go import Go, State
from zero.nets.network import Network, Variables
from zero.runtime import devices
from zero.search.driver import tree_bytes
from zero.selfplay import summary
from zero.selfplay.games import Moves, Resigning, new_games, play_round
from zero.selfplay.replay import Replay, Window
from zero.selfplay.summary import SampleGame, Tally
from zero.train import examples
from zero.train.config import TrainConfig
from zero.train.examples import Examples
from zero.train.learner import LearnerState
from zero.train.learning import PLAY, RESIGN, Learning, per_device, stream_key


class Programs(Learning):
    config: TrainConfig

    def __init__(self, config: TrainConfig, network: Network) -> None:
        self.game = Go(config.size, config.komi)
        self.window = Window(config.size, config.selfplay, config.replay)
        slots = per_device("selfplay.games", config.selfplay.games)
        super().__init__(config, network)
        self.play = devices.parallel(self._play, donate=(1,))
        self.store = devices.parallel(self._store, donate=(0,))

        states, zero = jax.eval_shape(lambda: new_games(self.game, slots)), np.int32(0)
        one_round = jax.make_jaxpr(self._play, axis_env=[(devices.AXIS, 1)], return_shape=True)
        self.round_shapes = one_round(self.start_shapes[0].averaged, states, zero, zero)[1][1]
        window = devices.size_in_bytes(jax.eval_shape(self.window.empty, self.round_shapes))
        trees = config.selfplay.games * tree_bytes(config.search, config.size)
        self.require_memory(
            {"the replay window (replay.positions)": window * devices.count()},
            {"search (selfplay.games, search.simulations)": trees},
        )

    def start(self, seed: Array) -> tuple[LearnerState, State]:
        return super().start(seed)[0], new_games(self.game, self.config.selfplay.games)

    def empty_replay(self) -> Replay:
        allocate = devices.parallel(lambda _: self.window.empty(self.round_shapes))
        return allocate(devices.replicate(np.int32(0)))

    def _play(
        self,
        variables: Variables,
        states: State,
        seed: Array,
        rounds: Array,
        threshold: Array | None = None,
    ) -> tuple[State, Moves]:
        """`threshold` is for a run that resigns."""
        config, resigning = self.config, None
        key = devices.device_key(jax.random.fold_in(stream_key(seed, PLAY), rounds))
        if config.resignation.false_rate:
            resigning = Resigning(
                threshold=jnp.float32(-1) if threshold is None else threshold,
                never=config.resignation.never,
                key=devices.device_key(stream_key(seed, RESIGN)),
                moves=rounds * config.selfplay.moves,
            )
        return play_round(
            self.game,
            self.network.evaluator(variables),
            config.search,
            states,
            jax.random.split(key, config.selfplay.moves),
            config.selfplay,
            functools.partial(self.network.ownership, variables),
            resigning,
        )

    def _store(
        self, replay: Replay, moves: Moves, rounds: Array
    ) -> tuple[Replay, Tally, SampleGame]:
        """The tally is [devices], so that every host learns of every game."""
        replay, finished = self.window.append(replay, moves, rounds)
        tally = jax.lax.all_gather(summary.tally(finished), devices.AXIS)
        return replay, tally, summary.sample_game(finished)

    def draw(self, source: Replay, rounds: Array, step: Array, key: Array) -> Examples:
        return examples.from_moves(self.network, *self.window.draw(source, rounds, key, self.batch))
