"""Everything that defines a run. Each field is also a flag of `zero train` or `zero supervised`.

A stored config that lacks a field takes its default here. So a new field's default must keep the
old behaviour, and better values belong in the presets.
"""

import dataclasses
from typing import Any, ClassVar, Self

from zero.limits import MAX_SIZE, MIN_SIZE
from zero.nets.config import NetworkConfig
from zero.search.config import SearchConfig
from zero.selfplay.config import ReplayConfig, ResignationConfig, SelfPlayConfig
from zero.settings import Settings, setting, walk

LIMITS = ("iterations", "minutes", "teraflops")
# These don't alter what is learned, so a resume may change them. A data set may have moved.
ADJUSTABLE = (*LIMITS, "checkpoint_interval", "model_interval", "rating_share", "tested", "data")


@dataclasses.dataclass(frozen=True, kw_only=True)
class LearnerConfig(Settings):
    batch_size: int = setting(256, "positions a step, over all devices", low=1)
    reuse: float = setting(4.0, "positions drawn for each position played", low=0.01, high=1000)
    symmetries: bool = setting(True, "show each position under a random symmetry")
    optimizer: str = setting("adamw", "of the gradient steps", choices=("adamw", "muon", "sgd"))
    learning_rate: float = setting(2e-3, "the step size", low=0)
    halving_steps: int | None = setting(None, "steps until the step size has halved", low=1)
    drop_steps: tuple[int, ...] = setting((), "steps at which the step size drops", low=1)
    drop_factor: float = setting(0.1, "what each drop multiplies it by", low=0, high=1)
    momentum: float = setting(0.9, "of sgd", low=0, high=1)
    warmup_steps: int = setting(50, "steps over which the step size rises", low=0)
    weight_decay: float = setting(0.01, "of kernels, per unit of step size", low=0)
    l2: float = setting(0.0, "c, in the loss's term c ||theta||^2", low=0)
    max_gradient_norm: float | None = setting(5.0, "longer gradients are cut to this", low=1e-6)
    average_decay: float = setting(0.99, "per step, of the averaged weights", low=0, high=1)
    search_value_share: float = setting(
        0.5, "share of later search values in the value target, beside the result", low=0, high=1
    )
    legal_only: bool = setting(True, "leave illegal moves out of the policy's loss")
    value_loss: str = setting("log", "cross-entropy, or (z - v)^2", choices=("log", "squared"))
    value_weight: float = setting(1.0, "of the value loss, against the policy's 1", low=0)
    ownership_weight: float = setting(1.5, "of the ownership loss", low=0)
    score_weight: float = setting(0.1, "of the score loss", low=0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class GateConfig(Settings):
    games: int = setting(0, "that a network plays against the best; 0 promotes every one", low=0)
    score: float = setting(0.55, "above which it becomes the best", low=0, high=1)
    steps: int = setting(1000, "of the learner, between two such matches", low=1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Command(Settings):
    """What a run directory's `config.json` holds."""

    command: ClassVar[str]  # of `zero`, that makes such a run


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunConfig(Command):
    preset: str = setting("cpu", "the preset that this config started from")
    size: int = setting(9, "the board's width", low=MIN_SIZE, high=MAX_SIZE)
    komi: float = setting(7.5, "points added to White's score", low=-361, high=361)
    seed: int = setting(0, "source of every random choice", low=0)
    init_from: str | None = setting(None, "a model of any board size, whose weights start the run")
    iterations: int | None = setting(None, "stop at this iteration of the run", low=0)
    minutes: float | None = setting(None, "stop when the run has trained this long in all", low=0)
    teraflops: float | None = setting(None, "stop when the network has computed this much", low=0)
    checkpoint_interval: int = setting(10, "iterations between checkpoints", low=1)
    model_interval: int = setting(20, "iterations between the models that stay for rating", low=1)
    network: NetworkConfig = dataclasses.field(default_factory=NetworkConfig)
    learner: LearnerConfig = dataclasses.field(default_factory=LearnerConfig)

    def replace(self, **changes: Any) -> Self:
        """As for any settings, except that naming one limit lifts the others."""
        if changes.keys() & LIMITS:
            changes = dict.fromkeys(LIMITS) | changes
        return super().replace(**changes)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig(RunConfig):
    command = "train"

    rating_share: float = setting(
        0.0, "network evaluations spent on rating kept models, per one in self-play", low=0, high=1
    )
    search: SearchConfig = dataclasses.field(default_factory=SearchConfig)
    selfplay: SelfPlayConfig = dataclasses.field(default_factory=SelfPlayConfig)
    resignation: ResignationConfig = dataclasses.field(default_factory=ResignationConfig)
    replay: ReplayConfig = dataclasses.field(default_factory=ReplayConfig)
    gate: GateConfig = dataclasses.field(default_factory=GateConfig)


@dataclasses.dataclass(frozen=True, kw_only=True)
class SupervisedConfig(RunConfig):
    command = "supervised"

    data: str = setting("", "a data set, from `zero dataset`")
    steps: int = setting(100, "of the learner, in an iteration", low=1)
    per_game: int = setting(
        8, "positions taken from a game each time that it is drawn", low=1, high=64
    )
    one_per_game: bool = setting(False, "take only the position that the data set marks in a game")
    tested: int = setting(1024, "held-out positions judged after each iteration", low=0)


def conflicts(stored: RunConfig, asked: RunConfig) -> list[str]:
    """The settings that a resume may not change but would, each with both values."""
    return [
        f"{name} is {old}, not {new}"
        for (name, _, old), (_, _, new) in zip(walk(stored), walk(asked), strict=True)
        if old != new and name not in ADJUSTABLE
    ]
