"""The three programs that the devices run in an iteration: play, store and learn."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.errors import ZeroError
from zero.go import Go, State
from zero.nets.network import Network, Variables
from zero.runtime import devices
from zero.search.driver import tree_bytes
from zero.selfplay import summary
from zero.selfplay.games import Moves, new_games, play_round
from zero.selfplay.replay import Replay, Window
from zero.selfplay.summary import SampleGame, Tally
from zero.train import examples
from zero.train.config import TrainConfig
from zero.train.learner import Learner, LearnerState

# Every random key is the seed, one of these streams, and a counter that checkpoints hold.
_INIT, _PLAY, _LEARN = range(3)
# The host runs ahead of the devices. If it filled their queues, CPU devices could deadlock.
_MOST_CALLS_AHEAD = 8


class Programs:
    """Making this checks that the config suits the devices. Nothing compiles until it is used."""

    def __init__(self, config: TrainConfig, network: Network) -> None:
        self.config = config
        self.game = Go(config.size, config.komi)
        self.network = network
        self.learner = Learner(network, config.learner)
        self.window = Window(config.size, config.selfplay, config.replay)
        self._slots = _per_device("selfplay.games", config.selfplay.games)
        self._batch = _per_device("learner.batch_size", config.learner.batch_size)
        self.play = devices.parallel(self._play, donate=(1,))
        self.store = devices.parallel(self._store, donate=(0,))
        self.learn = devices.parallel(self._learn, donate=(0,))
        # Inside a loop, XLA runs a convolution's gradient 5x slower on a CPU.
        self.learns_in_one_call = devices.platform() != "cpu"

        seed = np.int32(config.seed)
        self.start_shapes = jax.eval_shape(self.start, seed)
        states = jax.eval_shape(lambda: new_games(self.game, self._slots))
        self.round_shapes = jax.eval_shape(
            self._play_alone, self.start_shapes[0].averaged, states, jax.random.key(0)
        )[1]
        self._check_memory()

    def start(self, seed: Array) -> tuple[LearnerState, State]:
        """An untrained network and empty boards, with no device axis."""
        learner = self.learner.init(_key(seed, _INIT), self.config.size)
        return learner, new_games(self.game, self.config.selfplay.games)

    def empty_replay(self) -> Replay:
        allocate = devices.parallel(lambda _: self.window.empty(self.round_shapes))
        return allocate(devices.replicate(np.int32(0)))

    def take_steps(
        self, state: LearnerState, replay: Replay, seed: Array, rounds: Array, steps: int
    ) -> tuple[LearnerState, list[dict[str, Array]]]:
        """Calls `learn` as often as it takes, and returns the report of each call."""
        calls = [(devices.replicate(np.int32(steps)),)] if self.learns_in_one_call else [()] * steps
        reports = []
        for count in calls:
            state, report = self.learn(state, replay, seed, rounds, *count)
            reports.append(report)
            jax.block_until_ready(reports[-_MOST_CALLS_AHEAD - 1 : -_MOST_CALLS_AHEAD])
        return state, reports

    def _play(
        self, variables: Variables, states: State, seed: Array, rounds: Array
    ) -> tuple[State, Moves]:
        key = devices.device_key(jax.random.fold_in(_key(seed, _PLAY), rounds))
        return self._play_alone(variables, states, key)

    def _play_alone(self, variables: Variables, states: State, key: Array) -> tuple[State, Moves]:
        evaluate = self.network.evaluator(variables)
        keys = jax.random.split(key, self.config.selfplay.moves)
        ownership = functools.partial(self.network.ownership, variables)
        search, selfplay = self.config.search, self.config.selfplay
        return play_round(self.game, evaluate, search, states, keys, selfplay, ownership)

    def _store(
        self, replay: Replay, moves: Moves, rounds: Array
    ) -> tuple[Replay, Tally, SampleGame]:
        """The tally is [devices], so that every host learns of every game."""
        replay, finished = self.window.append(replay, moves, rounds)
        tally = jax.lax.all_gather(summary.tally(finished), devices.AXIS)
        return replay, tally, summary.sample_game(finished)

    def _learn(
        self,
        state: LearnerState,
        replay: Replay,
        seed: Array,
        rounds: Array,
        steps: Array | None = None,
    ) -> tuple[LearnerState, dict[str, Array]]:
        """One step, or `steps` of them in a loop. Reports their mean metrics, and `is_finite`."""
        step = jax.jit(lambda state: self._step(state, replay, seed, rounds))  # Traced once.

        def add_step(_: Array, carry: tuple[LearnerState, Any]) -> tuple[LearnerState, Any]:
            state, metrics = step(carry[0])
            return state, jax.tree.map(jnp.add, carry[1], metrics)

        if steps is None:
            state, metrics = self._step(state, replay, seed, rounds)
        else:
            zeros = jax.tree.map(jnp.zeros_like, step.eval_shape(state)[1])
            state, sums = jax.lax.fori_loop(0, steps, add_step, (state, zeros))
            metrics = jax.tree.map(lambda total: total / steps, sums)
        # The last update can spoil the weights after the last loss was measured.
        parts = jax.tree.leaves((metrics, state.variables))
        is_finite = jnp.isfinite(jnp.concatenate([part.ravel() for part in parts])).all()
        return state, metrics | {"is_finite": is_finite}

    def _step(
        self, state: LearnerState, replay: Replay, seed: Array, rounds: Array
    ) -> tuple[LearnerState, dict[str, Array]]:
        key = devices.device_key(jax.random.fold_in(_key(seed, _LEARN), state.steps))
        draw_key, symmetry_key, step_key = jax.random.split(key, 3)
        moves, later_value = self.window.draw(replay, rounds, draw_key, self._batch)
        batch = examples.from_moves(self.network, moves, later_value)
        if self.config.learner.symmetries:
            batch = examples.augment(batch, symmetry_key)
        return self.learner.step(state, batch, step_key)

    def _check_memory(self) -> None:
        config = self.config
        window = devices.size_in_bytes(jax.eval_shape(self.window.empty, self.round_shapes))
        trees = config.selfplay.games * tree_bytes(config.search, config.size)
        # A lower bound: the backward pass keeps at least two activations of each block.
        features = config.size**2 * config.network.channels * (2 * config.network.blocks + 1)
        batch = config.learner.batch_size * features * np.dtype(devices.compute_dtype()).itemsize
        always = {
            "the replay window (replay.positions)": window * devices.count(),
            "the network": devices.size_in_bytes(self.start_shapes[0]) * devices.count(),
        }
        devices.require_memory(always | {"search (selfplay.games, search.simulations)": trees})
        devices.require_memory(always | {"a learner step (learner.batch_size)": batch})


def _key(seed: Array, stream: int) -> Array:
    return jax.random.fold_in(jax.random.key(seed), stream)


def _per_device(name: str, total: int) -> int:
    if total % devices.count():
        raise ZeroError(f"{name} is {total}, which {devices.count()} devices don't divide evenly")
    return total // devices.count()
