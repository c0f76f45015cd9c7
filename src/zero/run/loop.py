"""A whole run: start or resume, iterate until a limit or a signal, and save."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from zero.errors import ZeroError
from zero.learn.trainer import DivergenceError
from zero.nets.model import Model
from zero.run import course, provenance, stored_config
from zero.run.budget import Budget
from zero.run.config import RunConfig
from zero.run.course import Course
from zero.run.journal import Journal, set_aside_damaged
from zero.run.storage import Counters, State, Storage
from zero.run.task import Task
from zero.runtime import compiling, devices, hosts, trees
from zero.runtime.metrics import Metrics
from zero.runtime.progress import Display, clock
from zero.runtime.run_directory import RunDirectory
from zero.runtime.signals import Stop

_FIRST_RATING_SECONDS = 600  # A run whose first model would come later keeps one then.


@dataclasses.dataclass
class Loop:
    course: Course
    directory: RunDirectory
    make_task: Callable[[Any], Task]
    task: Task  # of the stage under way
    storage: Storage
    display: Display
    counters: Counters = dataclasses.field(default_factory=Counters)
    learned_from: tuple[str, ...] = ()

    @property
    def config(self) -> RunConfig:
        return self.course.config

    def run(
        self, first_state: State | None, new_stage: Mapping[str, Any] | None, stop: Stop
    ) -> Model:
        config, budget, say = self.config, Budget(self.config), self.display.say
        self._start(first_state, new_stage, budget)
        journal = Journal(self.directory, self.counters.iteration, config.seed, self.task)
        seconds_before, logged = self.counters.seconds, 0.0
        with compiling.working_clock() as seconds:
            self._keep_and_rate(journal, stop)  # A stop may have cut the last rating short.
            while _all_go_on(budget.is_used_up(self.counters), stop):
                if self.course.due(self.counters) > self.counters.stages:
                    self._begin_stage()
                began = seconds()
                metrics, ended = self._iterate(budget), seconds()
                self.storage.check()
                # A line includes the rating and saving before it, so the lines add up to the clock.
                journal.write(metrics | {"seconds": max(0.001, round(ended - logged, 3))})
                metrics["seconds"], logged = max(0.001, ended - began), ended
                self.counters = dataclasses.replace(self.counters, seconds=seconds_before + ended)
                self._keep_and_rate(journal, stop)
                self.counters = dataclasses.replace(
                    self.counters, seconds=seconds_before + seconds()
                )
                if self.counters.iteration % config.checkpoint_interval == 0:
                    journal.commit(is_last=False)
                    self._save()
                self._report(metrics, journal.elo, budget)
            if self.task.fixed_opponents:  # The last model is kept too. A stop cuts this short.
                journal.play_opponents(self._model(), stop.is_requested, say)
            journal.commit(is_last=True)
            self._save()
            self.storage.finish_writing()
            is_done = budget.is_used_up(self.counters) or not stop.is_requested()
            say(
                f"Iteration {self.counters.iteration} is saved in {self.directory.path}, after "
                f"{clock(self.counters.seconds)} in all. "
                + ("Raise the limit to go on." if is_done else "The same command resumes.")
            )
        return self._model()

    def _start(
        self, first_state: State | None, new_stage: Mapping[str, Any] | None, budget: Budget
    ) -> None:
        """Takes up the latest checkpoint, or else makes the first."""
        config, say = self.config, self.display.say
        if found := self.storage.restore():
            stored, self.counters = found
        with hosts.together():
            if hosts.is_leader():
                set_aside_damaged(self.directory, say)
        with hosts.together():
            self.course = course.resumed(self.directory, config, self.counters)
            if new_stage is not None:
                self.course = self.course.with_new_stage(new_stage, self.counters)
            if first_state is None:
                require_workable(self.course, self.make_task, self.counters.stages)
            if self.counters.stages:
                self.task = self.make_task(self.course.settings(self.counters.stages))
            task, done = self.task, self.counters.iteration
            state = trees.from_dicts(task.shapes, stored) if found else first_state or task.init()
            origin = provenance.of_run(
                self.directory, config.init_from, task.learns_from, not found
            )
        self.learned_from = origin.learned_from
        say(
            f"{f'Resuming after iteration {done}' if done else 'Starting'} in "
            f"{self.directory.path}: {config.size}x{config.size} on {devices.describe()}. "
            "Ctrl-C saves and stops."
        )
        if config.init_from and not done:
            shape = f"{config.network.blocks} blocks of {config.network.channels} channels"
            is_custom = task.identity.get("custom_network")
            say(f"It starts from {config.init_from}" + ("." if is_custom else f", with {shape}."))
        will_train = not budget.is_used_up(self.counters)
        if will_train and self.course.due(self.counters) == self.counters.stages:
            self._compile()
        task.restore(state, self.counters, self.storage)
        self.storage.continue_from(self.counters, self._model())
        with hosts.together():
            if hosts.is_leader():  # It records this command's limits and stages.
                self.directory.lock.confirm()
                stored_config.write(self.directory, config, task.identity, self.course.added)
                if not found or will_train:
                    provenance.write(self.directory, origin.resumed_after(done))
        self._save()

    def _compile(self) -> None:
        if self.task.programs:
            self.display.say(
                "Compiling. The programs are cached, and this time doesn't count towards a limit."
            )
            compiling.compile_together(self.task.programs)

    def _begin_stage(self) -> None:
        """A new task takes over the state as a resume would, and so reads the window again."""
        due, state = self.course.due(self.counters), self.task.state()
        for number in range(self.counters.stages, due):
            self.display.say(f"Stage {number + 2}: {self.course.stages[number].changes_text()}")
        self.counters = dataclasses.replace(self.counters, stages=due)
        self.storage.finish_writing()
        del self.task  # This frees its window.
        with hosts.together():
            self.task = self.make_task(self.course.settings(due))
        self._compile()
        self.task.restore(self.task.carry_over(state), self.counters, self.storage)

    def _iterate(self, budget: Budget) -> Metrics:
        begun = self.counters.plus(iteration=1)
        share = self.course.settings(begun.stages).learner.annealed_share
        scale = hosts.exchange(budget.step_scale(begun, share))[0]  # Their clocks differ.
        try:
            self.counters, metrics = self.task.iterate(begun, scale, self.display.say)
        except DivergenceError as error:
            assert self.storage.saved is not None
            raise ZeroError(
                f"{error} in iteration {begun.iteration}; the last good checkpoint, of iteration "
                f"{self.storage.saved.iteration}, is still the latest. A new run with a lower "
                "learner.learning_rate may avoid this"
            ) from None
        where = {"iteration": begun.iteration, "stage": begun.stages + 1, "step_scale": scale}
        return where | {"teraflops": self.counters.teraflops} | metrics

    def _keep_and_rate(self, journal: Journal, stop: Stop) -> None:
        iteration, interval = self.counters.iteration, self.config.model_interval
        is_overdue = iteration < interval and self.counters.seconds >= _FIRST_RATING_SECONDS
        is_unrated = bool(self.task.rating_share) and journal.elo is None and not self.storage.kept
        if iteration % interval == 0 or hosts.exchange(is_overdue and is_unrated)[0]:
            model = self._model()
            self.storage.keep_model(model)
            self.storage.finish_writing()  # A later rating reads it from its file.
            journal.rate(model, self.counters, stop.is_requested, self.display.say)
            journal.play_opponents(model, stop.is_requested, self.display.say)

    def _save(self) -> None:
        saved = self.storage.saved
        if saved is None or saved.iteration != self.counters.iteration:
            self.storage.save(self.task.state(), self.counters, self._model())

    def _model(self) -> Model:
        model = self.task.model(self.counters.iteration)
        return dataclasses.replace(model, learned_from=self.learned_from)

    def _report(self, metrics: Metrics, elo: float | None, budget: Budget) -> None:
        line = f"iteration {self.counters.iteration}  {self.task.headline(metrics)}"
        line += "" if elo is None else f"  Elo {elo:z.0f}"
        left = budget.seconds_left(self.counters, metrics["seconds"])
        self.display.report(line, self.counters.seconds, left)


def require_workable(course: Course, make_task: Callable[[Any], Task], begun: int) -> None:
    """A later stage that wouldn't suit the devices is refused now, and not hours from now."""
    for number in range(begun, len(course.stages)):
        settings = course.settings(number + 1)
        try:
            make_task(settings)
        except ZeroError as error:
            at = course.stages[number].teraflops
            raise ZeroError(f"in the stage at {at:g} teraflops, {error}") from None


def _all_go_on(is_used_up: bool, stop: Stop) -> bool:
    """One host's clock or signal stops them all."""
    votes = hosts.exchange([is_used_up, stop.signal_number])
    signal_number = max(number for _, number in votes)
    stop.request(signal_number)
    # This doesn't ask `stop` itself, because only this host knows of a signal since the vote.
    return not any(is_used_up for is_used_up, _ in votes) and not signal_number
