"""The settings that every kind of run has. Each is also a flag. The defaults are the recipe's."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from zero.errors import ZeroError
from zero.learn.config import LearnerConfig
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.nets.config import OWN_NETWORKS, NetworkConfig
from zero.run.stages import Stage
from zero.settings import Settings, differences, dotted, nested, setting

LIMITS = ("iterations", "minutes", "teraflops")
SCHEDULES = ("preset_schedule", "schedule")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Command(Settings):
    """What a run directory's `config.json` holds."""

    command: ClassVar[str]  # the command of `zero` that makes such a run


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunConfig(Command):
    # These say how the run ends and is watched, so a resume may change them.
    adjustable: ClassVar[tuple[str, ...]] = (
        *LIMITS,
        "learner.annealed_share",
        "checkpoint_interval",
        "model_interval",
        "opponents",
        "opponent_games",
    )
    # The settings and groups that a stage may change. The rest fix the shape of what is stored.
    staged: ClassVar[tuple[str, ...]] = ("seed", "network.blocks", "network.channels", "learner")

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
    schedule: tuple[str, ...] = setting(
        (), "stages that change settings from so many teraflops on, as in '100 network.blocks=6'"
    )
    preset_schedule: tuple[str, ...] = setting(
        (), "the preset's own stages, which are dropped if you choose the network or the boards"
    )
    network: NetworkConfig = dataclasses.field(default_factory=NetworkConfig)
    learner: LearnerConfig = dataclasses.field(default_factory=LearnerConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.after(self.stages())  # A mistake in a late stage shows before the run begins.

    def stages(self, added: Sequence[str] = ()) -> list[Stage]:
        """Those of the schedules and any that a user has `added`, in the order that they begin."""
        texts = *self.preset_schedule, *self.schedule, *added
        stages = [Stage.parse(text, self) for text in texts]
        return sorted(stages, key=lambda stage: stage.teraflops)

    def of_each_stage(self) -> list[Self]:
        """The settings of the first stage, and of each later one."""
        stages = self.stages()
        return [self.after(stages[:begun]) for begun in range(len(stages) + 1)]

    def after(self, stages: Sequence[Stage]) -> Self:
        """The settings in force once these stages have begun."""
        config = self
        for stage in stages:
            try:
                config = config._changed_by(stage)
            except ZeroError as error:
                raise ZeroError(f"in the stage at {stage.teraflops:g} teraflops, {error}") from None
        return config

    def _changed_by(self, stage: Stage) -> Self:
        if fixed := [name for name in stage.changes if not self.is_staged(name)]:
            raise ZeroError(f"{fixed[0]} can't change; only {', '.join(self.staged)} can")
        changed = self.replace(**dict.fromkeys(SCHEDULES, ()), **nested(stage.changes))
        for name, old, new in differences(self.network, changed.network):
            if new < old or self.network.architecture not in OWN_NETWORKS:
                raise ZeroError(
                    f"network.{name} can't go from {old} to {new}: "
                    "a network can only grow, and only if it is Zero's own"
                )
        return changed

    @classmethod
    def is_staged(cls, name: str) -> bool:
        return name in cls.staged or name.partition(".")[0] in cls.staged

    def replace(self, **changes: Any) -> Self:
        """As for any settings, except that naming one limit lifts the others.

        A preset's schedule suits its own network and boards, so naming either drops it.
        """
        if any(map(_chooses_network_or_boards, dotted(changes))):
            changes = {"preset_schedule": ()} | changes
        if changes.keys() & LIMITS:
            changes = dict.fromkeys(LIMITS) | changes
        return super().replace(**changes)

    @property
    def games_at_once(self) -> int:
        """How many boards the devices share between them."""
        return self.learner.batch_size


def _chooses_network_or_boards(name: str) -> bool:
    return name in ("init_from", "size", "selfplay.sizes") or name.startswith("network.")
