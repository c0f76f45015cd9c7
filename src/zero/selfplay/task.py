"""Training by self-play. `SelfPlay.iterate` is one whole iteration of AlphaGo Zero."""

import math

import jax
import numpy as np
import optax

from zero import go, records
from zero.go import Go
from zero.learn.learner import Learner, LearnerState
from zero.learn.trainer import Trainer
from zero.nets.model import Model
from zero.nets.network import Network, Variables
from zero.run.storage import Counters, State, Storage
from zero.run.task import Say, Task
from zero.runtime import devices, hosts
from zero.runtime.devices import NUMBER, Call
from zero.runtime.metrics import Metrics
from zero.search.driver import tree_bytes
from zero.selfplay import suitability
from zero.selfplay.actor import Actor, Recorder, ReplaySource
from zero.selfplay.config import TrainConfig
from zero.selfplay.games import Moves, new_games
from zero.selfplay.gate import Gate
from zero.selfplay.replay import Replay, Window
from zero.selfplay.resignation import Tuner
from zero.selfplay.summary import SampleGame, Tally

_new_games = jax.jit(new_games, static_argnums=(0, 1))


class SelfPlay(Task):
    games: go.State  # in progress, on the devices
    replay: Replay  # on the devices
    _tuner: Tuner | None  # if games may be resigned
    _gate: Gate | None  # if the settings have one
    _best: Variables | None  # the gate's best weights, on the devices

    def iterate(self, counters: Counters, say: Say) -> tuple[Counters, Metrics]:
        config, trainer = self.config, self.trainer
        if not counters.games:
            say("Playing until the first games end.")

        # Self-play: every game advances by a round of searched moves, which joins the replay
        # window. More rounds follow only while some device has finished no game to learn from.
        tallies: list[Tally] = []
        samples: list[SampleGame] = []
        while not np.all(sum(tally.games for tally in tallies)):
            self.games, moves = self.actor.play(
                self._playing_weights(),
                self.games,
                devices.number(config.seed),
                devices.number(counters.rounds),
                devices.replicate(self._resignation_threshold()),
            )
            counters = counters.plus(rounds=1)
            stored = self._store(moves, counters.rounds)
            self._storage.write_round(counters.rounds, moves)
            tally, sample = devices.first(stored)
            tallies.append(tally)
            samples.append(sample)
        tally = jax.tree.map(lambda *parts: np.sum(parts, axis=(0, 1)), *tallies)
        evaluations = len(tallies) * self.actor.evaluations()
        counters = counters.plus(
            games=int(tally.games), positions=int(tally.positions), evaluations=evaluations
        )
        metrics = {name: getattr(counters, name) for name in ("games", "positions", "evaluations")}
        metrics |= tally.rates()
        self._write_game(counters.iteration, next(each for each in samples if each.length))

        # Optimisation: enough steps to keep the positions drawn at `reuse` times those played.
        due = math.ceil(counters.positions * config.learner.reuse / config.learner.batch_size)
        steps = max(1, due - trainer.steps)
        window = ReplaySource(self.window, self.replay, devices.number(counters.rounds))
        metrics |= trainer.take_steps(window, steps)

        # Resignation: the games that never resign show how high its threshold can safely be.
        if self._tuner is not None and tally.evidence is not None:
            self._tuner = self._tuner.after(tally.evidence, config.resignation)
            metrics |= self._tuner.metrics(config.resignation)

        # Evaluation: where there is a gate, the new weights play on only if they beat the best.
        if self._gate is not None:
            if self._gate.is_due(config, trainer.steps):
                say(f"The network plays the best one so far, in {config.gate.games} games.")
                before, challenger = self._gate, devices.first(trainer.state.averaged)
                self._gate, metrics["gate_score"] = before.challenged(
                    config, trainer.network, challenger, trainer.steps
                )
                self._best = devices.replicate(self._gate.best)
                evaluations += self._gate.evaluations - before.evaluations
            metrics |= self._gate.metrics()

        return counters.plus(teraflops=trainer.teraflops(steps, evaluations)), metrics

    def _playing_weights(self) -> Variables:
        return self._best or self.trainer.state.averaged

    def _resignation_threshold(self) -> np.float32:
        return self._tuner.threshold(self.config.resignation) if self._tuner else np.float32(-1)

    def _store(self, moves: Moves, number: int) -> tuple[Tally, SampleGame]:
        """Adds the round of this number, counted from 1, to the window."""
        store = Recorder(self.window).store
        self.replay, tally, sample = store(self.replay, moves, devices.number(number - 1))
        return tally, sample

    def _write_game(self, iteration: int, sample: SampleGame) -> None:
        name, score = f"Zero, iteration {iteration}", float(sample.score)
        sgf = records.to_sgf(
            sample.actions[: int(sample.length)].tolist(),
            size=self.config.size,
            komi=float(sample.komi),
            handicap=np.flatnonzero(sample.handicap).tolist(),
            score=score,
            result=None if sample.is_counted else "B+R" if score > 0 else "W+R",
            black=name,
            white=name,
        )
        self._storage.write_game(iteration, sgf)

    def headline(self, metrics: Metrics) -> str:
        line = (
            f"games {metrics['games']:,}  loss {metrics['loss']:.3f}  "
            f"length {metrics['game_length']:.0f}  Black wins {metrics['black_win_rate']:.0%}"
        )
        if "gate_score" in metrics:
            verdict = "promoted" if metrics["gate_score"] > self.config.gate.score else "rejected"
            line += f"  {verdict} at {metrics['gate_score']:.1%}"
        return line

    # The rest sets the task up, and moves its state to and from checkpoints.

    def __init__(
        self,
        config: TrainConfig,
        network: Network,
        optimizer: optax.GradientTransformation | None = None,
    ) -> None:
        slots = devices.share_of("selfplay.games", config.selfplay.games)
        game = Go(config.size, config.komi)
        self.config = config
        self.actor = Actor(network, game, config.search, config.selfplay, config.resignation)
        self.window = Window(config.size, config.selfplay, config.replay)
        self.trainer = Trainer(
            Learner(network, config.learner, optimizer), config.size, config.seed
        )
        self.identity = self.trainer.identity()
        self.rounds_kept, self.rating_share = self.window.rounds_held, config.rating_share

        self._round = self.actor.round_shapes(slots)
        learner, games = self.trainer.shapes, _new_games.eval_shape(game, slots)
        replay = jax.eval_shape(self.window.empty, self._round)
        self.shapes = self._first_state(learner, games)
        threshold = jax.ShapeDtypeStruct((), np.float32)
        self.programs = [
            Call(self.actor.play, (learner.averaged, games, NUMBER, NUMBER, threshold)),
            self.trainer.call_for(ReplaySource(self.window, replay, NUMBER)),
            Call(Recorder(self.window).store, (replay, self._round, NUMBER)),
        ]
        window = devices.size_in_bytes(replay) * devices.count()
        trees = config.selfplay.games * tree_bytes(config.search, config.size)
        self.trainer.require_memory(
            {"the replay window (replay.positions)": window},
            {"search (selfplay.games, search.simulations)": trees},
        )
        self._replay_shapes = replay

    def init(self) -> State:
        suitability.require_suitable(self.config, self.trainer.network)
        games = jax.device_get(_new_games(self.actor.game, self.config.selfplay.games))
        return self._first_state(self.trainer.first_state(self.config.init_from), games)

    def _first_state(self, learner: LearnerState, games: go.State) -> State:
        return {
            "learner": learner,
            "states": games,
            "gate": Gate(best=learner.averaged) if self.config.gate.games else None,
            "resignation": Tuner.start() if self.config.resignation.false_rate else None,
        }

    def place(self, state: State) -> None:
        """Puts a state on the devices, with an empty window."""
        self.trainer.restore(state["learner"])
        self.games = devices.shard(hosts.own_part(state["states"]))
        self.replay = devices.zeros(self._replay_shapes)
        self._gate = state["gate"]
        self._tuner = state["resignation"]
        self._best = devices.replicate(self._gate.best) if self._gate else None

    def restore(self, state: State, counters: Counters, storage: Storage) -> None:
        self.place(state)
        self._storage = storage
        # The window isn't in a checkpoint. Storing the same rounds again, in order, rebuilds it.
        games = self.config.selfplay.games
        for number, moves in storage.kept_rounds(counters.rounds, games, like=self._round):
            jax.block_until_ready(self._store(devices.shard(moves, axis=1), number))

    def state(self) -> State:
        return {
            "learner": devices.first(self.trainer.state),
            "states": hosts.gather(self.games),
            "gate": self._gate,
            "resignation": self._tuner,
        }

    def model(self, iteration: int) -> Model:
        weights, config = devices.first(self._playing_weights()), self.config
        return Model(self.trainer.network, weights, config.size, config.komi, iteration)
