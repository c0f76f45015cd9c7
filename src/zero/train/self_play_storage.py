"""What a self-play run stores beyond any other run: its rounds, its gate and its resignation."""

from collections.abc import Iterator

from zero.go import State
from zero.nets.model import Model
from zero.runtime import devices, hosts
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.games import Moves
from zero.selfplay.resignation import Tuner
from zero.train.gate import Gate
from zero.train.learner import LearnerState
from zero.train.programs import Programs
from zero.train.rounds import Rounds
from zero.train.storage import Counters, Snapshot, Storage


class SelfPlayStorage(Storage):
    """The window isn't in the checkpoint: each host writes its part of a round once."""

    _programs: Programs

    def __init__(self, run: RunDirectory, programs: Programs) -> None:
        super().__init__(run, programs)
        with hosts.together():
            self._rounds = Rounds(run.replay, programs.round_shapes, self._background)

    def first_snapshot(self, learner: LearnerState, states: State) -> Snapshot:
        config = self._programs.config
        gate = Gate(best=learner.averaged) if config.gate.games else None
        tuner = Tuner.start() if config.resignation.false_rate else None
        return Snapshot(learner, states, Counters(), gate, tuner)

    def rounds_in_window(self, rounds: int) -> Iterator[tuple[int, Moves]]:
        for number in range(self._first_round_held(rounds), rounds + 1):
            with hosts.together():
                moves = self._rounds.read(number, self._programs.config.selfplay.games)
            yield number, devices.shard(moves, axis=1)

    def continue_from(self, counters: Counters, model: Model) -> None:
        with hosts.together():
            self._rounds.remove_after(counters.rounds)
        super().continue_from(counters, model)

    def write_round(self, number: int, moves: Moves) -> None:
        self._rounds.write(number, moves)

    def save(self, snapshot: Snapshot, model: Model) -> None:
        before = self._saved
        super().save(snapshot, model)
        if before is not None:
            self._rounds.remove_before(self._first_round_held(before.rounds))

    def _first_round_held(self, rounds: int) -> int:
        return max(1, rounds - self._programs.window.rounds_held + 1)
