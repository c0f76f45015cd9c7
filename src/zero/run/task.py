"""What the loop asks of a task, such as self-play or learning from records."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from zero.nets.model import SELF_PLAY, Model
from zero.run.opponents import Opponent
from zero.run.storage import Counters, State, Storage
from zero.runtime.devices import Call
from zero.runtime.metrics import Metrics

Say = Callable[[str], None]  # tells the user of a wait


class Task(Protocol):
    """Making a task checks that it suits the devices, but compiles nothing and writes nothing.

    Each stage of a run has a task of its own.

    On a pod every host makes each call, so a task may branch only on what all of them know.
    """

    shapes: State  # of the state
    identity: dict[str, Any]  # what a resume may not change, besides the settings
    programs: Sequence[Call]  # The loop compiles these before its clock starts.
    learns_from: Sequence[str] = (SELF_PLAY,)  # as `Model.learned_from` has it
    rating_share: float = 0.0  # of the task's evaluations, that rating its models may cost
    fixed_opponents: Sequence[Opponent] = ()  # that its kept ones play

    def init(self) -> State:
        """The state of a new run. It refuses settings that can't work."""

    def carry_over(self, state: State) -> State:
        """Fits the state of the stage before to this task's settings."""
        return state

    def restore(self, state: State, counters: Counters, storage: Storage) -> None:
        """Puts a state on the devices, to go on from it."""

    def iterate(self, counters: Counters, step_scale: float, say: Say) -> tuple[Counters, Metrics]:
        """Does iteration `counters.iteration`, and adds its work to the counters.

        The step size is multiplied by `step_scale`, which anneals it.
        """

    def state(self) -> State:
        """What a checkpoint holds, copied to the host."""

    def model(self, iteration: int) -> Model:
        """The weights that play now."""

    def headline(self, metrics: Metrics) -> str:
        """What a person who is watching is told of an iteration."""
