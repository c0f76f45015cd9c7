"""The settings that every kind of run has. Each is also a flag. The defaults are the recipe's."""

import dataclasses
from typing import Any, ClassVar, Self

from zero.learn.config import LearnerConfig
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.nets.config import NetworkConfig
from zero.settings import Settings, setting

LIMITS = ("iterations", "minutes", "teraflops")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Command(Settings):
    """What a run directory's `config.json` holds."""

    command: ClassVar[str]  # the command of `zero` that makes such a run


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunConfig(Command):
    # These don't alter what is learned, so a resume may change them.
    adjustable: ClassVar[tuple[str, ...]] = (
        *LIMITS,
        "checkpoint_interval",
        "model_interval",
        "opponents",
        "opponent_games",
    )

    preset: str = setting("cpu", "the preset that this config started from")
    size: int = setting(9, "the board's width", low=MIN_SIZE, high=MAX_SIZE)
    komi: float = setting(7.5, "points added to White's score", low=-361, high=361)
    seed: int = setting(0, "the source of every random choice", low=0)
    init_from: str | None = setting(None, "a model of any board size, whose weights start the run")
    iterations: int | None = setting(None, "stop at this iteration of the run", low=0)
    minutes: float | None = setting(60.0, "stop when the run has trained this long in all", low=0)
    teraflops: float | None = setting(None, "stop when the network has computed this much", low=0)
    checkpoint_interval: int = setting(20, "iterations between checkpoints", low=1)
    model_interval: int = setting(40, "iterations between the models that are kept", low=1)
    opponents: tuple[str, ...] = setting(
        (), "fixed models or KataGo networks that each kept model plays, as MODEL or MODEL@N"
    )
    opponent_games: int = setting(64, "games against each of the opponents", low=1, high=100_000)
    network: NetworkConfig = dataclasses.field(default_factory=NetworkConfig)
    learner: LearnerConfig = dataclasses.field(default_factory=LearnerConfig)

    def replace(self, **changes: Any) -> Self:
        """As for any settings, except that naming one limit lifts the others."""
        if changes.keys() & LIMITS:
            changes = dict.fromkeys(LIMITS) | changes
        return super().replace(**changes)

    @property
    def games_at_once(self) -> int:
        """How many boards the devices share between them."""
        return self.learner.batch_size
