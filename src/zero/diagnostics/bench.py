"""`zero bench`: how fast each part of training runs on this machine's devices."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array

from zero.diagnostics import timing
from zero.diagnostics.random_play import Environment
from zero.diagnostics.timing import Work
from zero.diagnostics.turns import states_of_play
from zero.go import State
from zero.go.position import max_moves
from zero.nets.model import DEFAULT, Model, load_model
from zero.nets.network import Network, Variables
from zero.runtime import devices, files, hosts
from zero.search.driver import search
from zero.train.config import TrainConfig
from zero.train.programs import Programs

_LEARNER_STEPS = 8


@dataclasses.dataclass(frozen=True)
class Rates:
    """Each second, over all devices."""

    devices: str
    is_trained: bool  # A trained network makes deeper trees.
    rules: float  # moves of random games
    network: float  # evaluations of ready-made planes: the ceiling of the next two
    search: float  # simulations
    selfplay: float  # simulations, with the games played, stored and restarted
    learner: float  # positions


class Bench:
    """Training's own programs, on games that are spread from their openings to their ends."""

    def __init__(self, config: TrainConfig, model: Model | None = None) -> None:
        """`model` takes the place of the config's network. The shipped one does if it fits."""
        player = model or load_model(DEFAULT)
        if model is not None:
            config = config.replace(network=model.network.config)
        self.is_trained = config.network == player.network.config
        self.config = config
        self.programs = programs = Programs(config, Network(config.network))
        learner, _ = jax.jit(programs.start)(np.int32(config.seed))
        if self.is_trained:
            learner = learner.replace(variables=player.variables, averaged=player.variables)
        evaluate = player.network.evaluator(player.variables)
        states = states_of_play(programs.game, evaluate, config, config.selfplay.games)
        self.weights = devices.replicate(learner.averaged)
        self._learner, self._states = devices.replicate(learner), _shard(states)
        self._replay = programs.empty_replay()
        # As if the run had filled the window.
        self._rounds: Any = devices.replicate(np.int32(programs.window.rounds_held))
        self._seed: Any = devices.replicate(np.int32(config.seed))
        self._simulations = config.selfplay.games * config.search.simulations

    def rules(self) -> Work:
        env, steps = Environment.of(self.programs.game), max_moves(self.config.size)
        play = devices.parallel(lambda playing: env.play(playing, steps))
        start = _shard(env.begin(self.config.selfplay.games))
        return Work(lambda: play(start), self.config.selfplay.games * steps)

    def network(self) -> Work:
        network, calls = self.programs.network, self.config.search.simulations

        @devices.parallel
        def copies(states: State) -> Array:
            return network.planes(states.position)[None].repeat(calls, axis=0)

        @devices.parallel
        def read(weights: Variables, batches: Array) -> Any:
            def policy_and_value(planes: Array) -> tuple[Array, Array]:
                prediction = network.read(weights, planes)
                return prediction.policy_logits, prediction.value

            return jax.lax.map(policy_and_value, batches)

        batches = copies(self._states)
        return Work(lambda: read(self.weights, batches), self._simulations)

    def search(self) -> Work:
        @devices.parallel
        def run(weights: Variables, states: State) -> Any:
            evaluate = self.programs.network.evaluator(weights)
            return search(evaluate, states.position, jax.random.key(0), self.config.search, True)

        return Work(lambda: run(self.weights, self._states), self._simulations)

    def selfplay(self) -> Work:
        def play_a_round() -> Any:
            self._states, moves = self.programs.play(
                self.weights, self._states, self._seed, self._rounds
            )
            self._replay, tally, _ = self.programs.store(self._replay, moves, self._rounds)
            return tally

        return Work(play_a_round, self._simulations * self.config.selfplay.moves)

    def learner(self) -> Work:
        def learn() -> Any:
            self._learner, reports = self.programs.take_steps(
                self._learner, self._replay, self._seed, self._rounds, _LEARNER_STEPS
            )
            return reports

        return Work(learn, _LEARNER_STEPS * self.config.learner.batch_size)

    def measure(self, repeats: int, trace: Path | None = None) -> Rates:
        """`trace` is a folder for a profile of a search and some learner steps."""
        if trace is not None:
            files.make_folder(trace)
        parts = self.rules, self.network, self.search, self.selfplay, self.learner
        works = {part.__name__: part() for part in parts}
        # One call at a time, since the hosts of a pod must all make the same ones.
        rates = timing.rates(works, repeats, seconds=0)
        if trace is not None:
            # A whole round would be millions of events, and is only this search over again.
            with jax.profiler.trace(trace, create_perfetto_trace=True):
                for name in ("search", "learner"):
                    with jax.profiler.TraceAnnotation(name):
                        works[name].rate(0)
        return Rates(devices.describe(), self.is_trained, **rates)


def _shard(whole: Any) -> Any:
    return devices.shard(hosts.own_part(jax.device_get(whole)))
