"""`zero bench`: how fast each part of training runs on this machine's devices."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array

from zero import networks
from zero.diagnostics import timing
from zero.diagnostics.random_play import Environment
from zero.diagnostics.timing import Work
from zero.diagnostics.turns import states_of_play
from zero.go import State
from zero.go.position import max_moves
from zero.models import load_model
from zero.nets.model import DEFAULT, Model
from zero.nets.network import Inputs, Variables
from zero.run.task import Say
from zero.runtime import devices, files, hosts
from zero.runtime.hoisting import hoisted
from zero.search.driver import search
from zero.selfplay.actor import Recorder, ReplaySource
from zero.selfplay.config import TrainConfig
from zero.selfplay.task import SelfPlay

_LEARNER_STEPS = 8


@dataclasses.dataclass(frozen=True)
class Rates:
    """How much is done each second, over all devices."""

    devices: str
    is_trained: bool  # A trained network makes deeper trees.
    rules: float  # moves of random games
    network: float  # evaluations of ready-made planes: the ceiling of the next two
    search: float  # simulations
    selfplay: float  # simulations, with the games played, stored and restarted
    learner: float  # positions


class Bench:
    """Training's own programs, on games that are spread from their openings to their ends."""

    def __init__(
        self, config: TrainConfig, model: Model | None = None, say: Say = lambda line: None
    ) -> None:
        """`model` takes the place of the config's network. The shipped one does if it fits."""
        config = config.replace(schedule=(), selfplay={"sizes": ()})
        player = model or load_model(DEFAULT)
        if model is not None:
            config = config.replace(network=model.network.config)
        self.is_trained = config.network == player.network.config
        self.config, self._say = config, say
        network = model.network if model else networks.build(config.network)
        self.task = task = SelfPlay(config, network)
        self.board = board = task.boards[config.size]
        state = task.init()
        if self.is_trained:
            weights = player.variables
            state["learner"] = state["learner"].replace(variables=weights, averaged=weights)
        say("Playing a few games, for positions to time.")
        evaluate = player.network.evaluator(player.variables)
        games = states_of_play(board.actor.game, evaluate, config, config.selfplay.games)
        task.place(state)
        board.games = devices.shard(hosts.own_part(jax.device_get(games)))
        self.weights = devices.replicate(state["learner"].averaged)
        self._rounds = devices.number(board.window.rounds_held)  # As if the window were full.
        self._simulations = config.selfplay.games * config.search.simulations

    def rules(self) -> Work:
        env, steps = Environment.of(self.board.actor.game), max_moves(self.config.size)
        play = devices.parallel(lambda playing: env.play(playing, steps))
        start = devices.shard(hosts.own_part(jax.device_get(env.begin(self.config.selfplay.games))))
        return Work(lambda: play(start), self.config.selfplay.games * steps)

    def network(self) -> Work:
        network, calls = self.board.actor.network, self.config.search.simulations

        @devices.parallel
        def copies(states: State) -> Inputs:
            return tuple(part[None].repeat(calls, 0) for part in network.inputs(states.position))

        @devices.parallel
        def read(weights: Variables, batches: Inputs) -> Any:
            def policy_and_value(inputs: Inputs) -> tuple[Array, Array]:
                prediction = network.apply(weights, inputs)
                return prediction.policy_logits, prediction.value

            first = jax.tree.map(lambda part: part[0], batches)
            return jax.lax.map(hoisted(policy_and_value, first), batches)

        batches = copies(self.board.games)
        return Work(lambda: read(self.weights, batches), self._simulations)

    def search(self) -> Work:
        @devices.parallel
        def run(weights: Variables, states: State) -> Any:
            evaluate = self.board.actor.network.evaluator(weights)
            return search(evaluate, states.position, jax.random.key(0), self.config.search, True)

        return Work(lambda: run(self.weights, self.board.games), self._simulations)

    def selfplay(self) -> Work:
        board, seed = self.board, devices.number(self.config.seed)
        never_resign = devices.replicate(np.float32(-1))

        def play_a_round() -> Any:
            board.games, moves = board.actor.play(
                self.weights, board.games, seed, self._rounds, never_resign
            )
            board.replay, stored = Recorder(board.window).store(board.replay, moves, self._rounds)
            return stored

        return Work(play_a_round, self._simulations * self.config.selfplay.moves)

    def learner(self) -> Work:
        def learn() -> Any:
            window = ReplaySource(self.board.window, self.board.replay, self._rounds)
            return self.task.trainer.take_steps(window, _LEARNER_STEPS)

        return Work(learn, _LEARNER_STEPS * self.config.learner.batch_size)

    def measure(self, repeats: int, trace: Path | None = None) -> Rates:
        """`trace` is a folder for a profile of a search and some learner steps."""
        if trace is not None:
            files.make_folder(trace)
        parts, works = (self.rules, self.network, self.search, self.selfplay, self.learner), {}
        for number, part in enumerate(parts, 1):
            self._say(f"Compiling {number} of {len(parts)}: {part.__name__}.")
            works[part.__name__] = work = part()
            work.rate(0)
        self._say(f"Timing each part {repeats} times.")
        # One call at a time, since the hosts of a pod must all make the same ones.
        rates = timing.rates(works, repeats, seconds=0)
        if trace is not None:
            # A whole round would be millions of events, and is only this search over again.
            with jax.profiler.trace(trace, create_perfetto_trace=True):
                for name in ("search", "learner"):
                    with jax.profiler.TraceAnnotation(name):
                        works[name].rate(0)
        return Rates(devices.describe(), self.is_trained, **rates)
