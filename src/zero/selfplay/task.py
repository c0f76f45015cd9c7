"""Training by self-play. `SelfPlay.iterate` is one whole iteration of AlphaGo Zero."""

import jax
import numpy as np
import optax

from zero import records
from zero.learn.learner import Learner, LearnerState
from zero.learn.trainer import Trainer, mean_of
from zero.nets.model import Model
from zero.nets.network import Network, Variables
from zero.run.storage import Counters, State, Storage
from zero.run.task import Say, Task
from zero.runtime import devices
from zero.runtime.metrics import Metrics
from zero.selfplay import suitability
from zero.selfplay.actor import Stored
from zero.selfplay.board import Board
from zero.selfplay.config import TrainConfig
from zero.selfplay.gate import Gate
from zero.selfplay.resignation import Tuner
from zero.selfplay.summary import Tally

_Rounds = dict[Board, list[Stored]]  # those of one iteration


class SelfPlay(Task):
    VERBS = "playing", "learning", "storing"  # `programs` has these in turn, for every board.
    _tuner: Tuner | None  # if games may be resigned
    _gate: Gate | None  # if the settings have one
    _best: Variables | None  # the gate's best weights, on the devices

    def iterate(self, counters: Counters, step_scale: float, say: Say) -> tuple[Counters, Metrics]:
        config, trainer = self.config, self.trainer
        if not counters.games:
            say("Playing until the first games end.")

        # Self-play: every game advances by a round of searched moves, which joins the replay
        # window. More rounds follow only while some device has finished no game to learn from.
        rounds: _Rounds = {board: [] for board in self.boards.values()}
        weights, threshold = self._playing_weights(), self._resignation_threshold()
        while not any(map(_has_new_games, rounds.values())):
            for board in (self.boards[size] for size in config.round_sizes):
                counters, stored = board.play_round(weights, threshold, counters, self._storage)
                rounds[board].append(stored)
        self._write_game(counters.iteration, rounds)

        # Optimisation: the learner draws from each board's window as much as it has played.
        steps = {board: board.claim_steps(_has_new_games(rounds[board])) for board in rounds}
        learning = {board: count for board, count in steps.items() if count}
        sources = [board.source(counters) for board in learning]
        losses = trainer.take_turns(sources, list(learning.values()), step_scale)

        tally = _total([stored for played in rounds.values() for stored in played])
        counters = counters.plus(games=int(tally.games), positions=int(tally.positions))
        for board, played in rounds.items():
            evaluations = len(played) * board.actor.evaluations()
            teraflops = trainer.teraflops(steps[board], evaluations, board.size)
            counters = counters.plus(evaluations=evaluations, teraflops=teraflops)
        metrics = {name: getattr(counters, name) for name in ("games", "positions", "evaluations")}
        metrics |= tally.rates() | {"steps": trainer.steps}
        metrics |= mean_of(losses, list(learning.values()))
        if len(rounds) > 1:
            metrics |= _by_board(rounds, dict(zip(learning, losses, strict=True)))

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
                evaluations = self._gate.evaluations - before.evaluations
                counters = counters.plus(teraflops=trainer.teraflops(0, evaluations))
            metrics |= self._gate.metrics()

        return counters, metrics

    def _playing_weights(self) -> Variables:
        return self._best or self.trainer.state.averaged

    def _resignation_threshold(self) -> np.float32:
        return self._tuner.threshold(self.config.resignation) if self._tuner else np.float32(-1)

    def _write_game(self, iteration: int, rounds: _Rounds) -> None:
        """The boards that finished games take turns to give the iteration's sample."""
        ended = [[each.sample for each in some if each.sample.length] for some in rounds.values()]
        if not (firsts := [samples[0] for samples in ended if samples]):
            return  # Their openings were in rounds that have been lost.
        sample = firsts[iteration % len(firsts)]
        name, score = f"Zero, iteration {iteration}", float(sample.score)
        sgf = records.to_sgf(
            sample.actions[: int(sample.length)].tolist(),
            size=len(sample.handicap),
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
        suitability.require_every_board(config, network)
        self.config = config
        sizes = dict.fromkeys(config.round_sizes)
        self.boards = {size: Board(config.on_board(size), network) for size in sizes}
        self.trainer = trainer = Trainer(
            Learner(network, config.learner, optimizer), config.size, config.seed
        )
        self.identity, self.rating_share = trainer.identity(), config.rating_share
        self.shapes = self._first_state(trainer.shapes) | {"boards": ...}
        boards = self.boards.values()
        self.programs = [
            *(board.play_call(trainer.shapes.averaged) for board in boards),
            *(trainer.call_for(board.source_shapes) for board in boards),
            *(board.store_call() for board in boards),
        ]
        trainer.require_memory(
            {"the replay window (replay.positions)": sum(each.window_bytes for each in boards)},
            {"search (selfplay.games, search.simulations)": max(b.tree_bytes for b in boards)},
            max(self.boards),
        )

    def init(self) -> State:
        suitability.require_suitable(self.config, self.trainer.network)
        return self._first_state(self.trainer.first_state(self.config.init_from))

    def _first_state(self, learner: LearnerState) -> State:
        return {
            "learner": learner,
            "boards": {},
            "gate": Gate(best=learner.averaged) if self.config.gate.games else None,
            "resignation": Tuner.start() if self.config.resignation.false_rate else None,
        }

    def carry_over(self, state: State) -> State:
        learner, gate = state["learner"], state["gate"]
        if gate is not None:
            best = self.trainer.carry_over(learner.replace(averaged=gate.best)).averaged
            gate = gate.replace(best=best)
        return state | {"learner": self.trainer.carry_over(learner), "gate": gate}

    def place(self, state: State) -> None:
        """Puts a state on the devices, with empty windows."""
        self.trainer.restore(state["learner"])
        # The games on a board that this stage leaves out wait for a later one.
        self._waiting = dict(state["boards"])
        for size, board in self.boards.items():
            board.place(self._waiting.pop(str(size), None))
        self._gate = state["gate"]
        self._tuner = state["resignation"]
        self._best = devices.replicate(self._gate.best) if self._gate else None

    def restore(self, state: State, counters: Counters, storage: Storage) -> None:
        self.place(state)
        self._storage = storage
        for board in self.boards.values():
            board.refill(counters, storage)

    def state(self) -> State:
        return {
            "learner": devices.first(self.trainer.state),
            "boards": self._waiting | {str(size): b.state() for size, b in self.boards.items()},
            "gate": self._gate,
            "resignation": self._tuner,
        }

    def model(self, iteration: int) -> Model:
        weights, config = devices.first(self._playing_weights()), self.config
        return Model(self.trainer.network, weights, config.size, config.komi, iteration)


def _has_new_games(rounds: list[Stored]) -> bool:
    """On every device."""
    return bool(np.all(sum(each.tally.games for each in rounds)))


def _total(rounds: list[Stored]) -> Tally:
    return jax.tree.map(lambda *parts: np.sum(parts, axis=(0, 1)), *(r.tally for r in rounds))


def _by_board(rounds: _Rounds, losses: dict[Board, Metrics]) -> Metrics:
    metrics: Metrics = {}
    for board, played in rounds.items():
        tally = _total(played)
        own = (tally.rates() if tally.games else {}) | losses.get(board, {})
        metrics |= {f"{board.name}/{name}": value for name, value in own.items()}
    return metrics
