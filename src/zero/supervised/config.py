"""The settings of a run on a data set, and its presets. Each is a flag of `zero supervised`."""

import dataclasses

from zero.run.config import RunConfig
from zero.run.paper_settings import PAPER_LEARNER, PAPER_NETWORK, SMALL_PAPER_NETWORK
from zero.settings import setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class SupervisedConfig(RunConfig):
    command = "supervised"
    adjustable = (*RunConfig.adjustable, "tested", "data")  # A data set may have moved.

    data: str = setting("", "a data set, from `zero dataset`")
    steps: int = setting(200, "learner steps in an iteration", low=1)
    per_game: int = setting(
        8, "positions taken from a game each time that it is drawn", low=1, high=64
    )
    one_per_game: bool = setting(False, "take only the position that the data set marks in a game")
    tested: int = setting(1024, "held-out positions to measure after each iteration", low=0)


_CPU = SupervisedConfig().replace(
    checkpoint_interval=10,
    model_interval=20,
    network={"counts": False},  # Records don't say who owns each point.
    learner={"value_weight": 0.25},
)

# A teacher's labels give every target that self-play does, so the `cpu` preset takes the recipe's.
WITH_A_TEACHER = {"network": {"counts": True}, "learner": {"value_weight": 1.0}}

_PAPER = _CPU.replace(
    preset="paper-20",
    iterations=8000,
    model_interval=200,
    steps=100,
    per_game=2,
    network=PAPER_NETWORK,
    learner=PAPER_LEARNER.replace(
        learning_rate=0.1, drop_steps=(200_000, 400_000, 600_000, 700_000), value_weight=0.01
    ),
)

_PAPER_SMALL = _PAPER.replace(
    preset="paper-small",
    iterations=160,
    model_interval=10,
    per_game=8,
    network=SMALL_PAPER_NETWORK,
    learner={"batch_size": 128, "drop_steps": (4000, 8000, 12_000, 14_000)},
)

PRESETS = {config.preset: config for config in (_CPU, _PAPER_SMALL, _PAPER)}
DEFAULT_PRESET = _CPU.preset
