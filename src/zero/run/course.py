"""A run's stages as its directory records them, and what a command may change in them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from zero.errors import ZeroError
from zero.run import stored_config
from zero.run.config import RunConfig
from zero.run.stages import Stage
from zero.run.storage import Counters
from zero.runtime.run_directory import RunDirectory
from zero.settings import differences, dotted


@dataclasses.dataclass(frozen=True)
class Course:
    config: RunConfig  # the first stage's settings, and the schedule
    added: tuple[str, ...] = ()  # the stages that a user has begun beside the schedule

    @property
    def stages(self) -> list[Stage]:
        return self.config.stages(self.added)

    def settings(self, begun: int) -> RunConfig:
        return self.config.after(self.stages[:begun])

    def due(self, counters: Counters) -> int:
        """How many stages should have begun by now."""
        return sum(stage.teraflops <= counters.teraflops for stage in self.stages)

    def with_new_stage(self, changes: Mapping[str, Any], counters: Counters) -> "Course":
        """Adds a stage that begins now. A command that is given again adds nothing."""
        asked = dotted(changes)
        now = self.settings(self.due(counters))
        changed = differences(now, now.after([Stage(counters.teraflops, asked)]))
        stage = Stage(counters.teraflops, {name: new for name, _, new in changed if name in asked})
        last = Stage.parse(self.added[-1], now).changes if self.added else {}
        if stage.changes.items() <= last.items():
            return self
        return dataclasses.replace(self, added=(*self.added, stage.text()))


def resumed(run: RunDirectory, config: RunConfig, counters: Counters) -> Course:
    """A command may change the stages that are still to come, but not those that have begun."""
    course = Course(config, tuple(stored_config.added_stages(run)))
    stored = Course(stored_config.read(run, type(config)) or config, course.added)
    begun = stored.stages[: counters.stages]
    if course.stages[: counters.stages] != begun:
        listed = "; ".join(f"{stage.teraflops:g} {stage.changes_text()}" for stage in begun)
        raise ZeroError(
            f"the run in {run.path} conflicts with this schedule, "
            f"because it has already begun these stages: {listed}"
        )
    return course
