"""A whole run: start or resume, iterate until a limit or a signal, and save."""

import contextlib
import dataclasses
import hashlib
import os
from collections.abc import Callable

from zero.errors import ZeroError
from zero.learn.trainer import DivergenceError
from zero.nets.model import Model
from zero.run import provenance, stored_config
from zero.run.budget import Budget
from zero.run.config import RunConfig
from zero.run.journal import Journal
from zero.run.storage import Counters, State, Storage
from zero.run.task import Task
from zero.runtime import compiling, devices, files, hosts, pod, process
from zero.runtime.metrics import Metrics
from zero.runtime.progress import Display, clock
from zero.runtime.run_directory import RunDirectory
from zero.runtime.signals import Stop, deferred_stop


def run_task(
    config: RunConfig, run_dir: str | os.PathLike[str], make_task: Callable[[], Task]
) -> Model:
    """Starts or resumes a run, and returns its latest model. JAX is set up before `make_task`."""
    process.configure()
    process.make_cores_devices(config.games_at_once, config.learner.batch_size)
    with pod.joined(), contextlib.ExitStack() as stack:
        with hosts.together():
            run = RunDirectory(run_dir)
            exists = stored_config.require_same_settings(run, config)
            task = make_task()
            stored_config.require_same_identity(run, task.identity)
            # A run that can't start is refused here, before it has a directory.
            first_state = None if exists else task.init()
        _require_one_config(config, task)
        display = stack.enter_context(Display())
        stack.enter_context(run.lock.held(display.say))
        with hosts.together():
            # Another trainer may have begun a run here before this one had the lock.
            stored_config.require_same_settings(run, config)
            stored_config.require_same_identity(run, task.identity)
        with hosts.together():
            if hosts.is_leader() and not files.exists(run.config):
                stored_config.write(run, config, task.identity)
        storage = Storage(run, config.model_interval, task.rounds_kept)
        stack.callback(storage.close)
        stop = stack.enter_context(deferred_stop())
        return _Loop(config, run, task, storage, display).run(first_state, stop)


@dataclasses.dataclass
class _Loop:
    config: RunConfig
    directory: RunDirectory
    task: Task
    storage: Storage
    display: Display
    counters: Counters = dataclasses.field(default_factory=Counters)
    learned_from: tuple[str, ...] = ()

    def run(self, first_state: State | None, stop: Stop) -> Model:
        config, budget, say = self.config, Budget(self.config), self.display.say
        self._start(first_state, budget)
        journal = Journal(self.directory, self.counters.iteration, config.seed, self.task)
        seconds_before = self.counters.seconds
        with compiling.working_clock() as seconds:
            self._keep_and_rate(journal, stop)  # A stop may have cut the last rating short.
            while _all_go_on(budget.is_used_up(self.counters), stop):
                began = seconds()
                metrics = self._iterate()
                metrics["seconds"] = max(0.001, round(seconds() - began, 3))
                self.storage.check()
                journal.write(metrics)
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

    def _start(self, first_state: State | None, budget: Budget) -> None:
        """Takes up the latest checkpoint, or else makes the first."""
        config, task, say = self.config, self.task, self.display.say
        if found := self.storage.restore(task.shapes, warn=say):
            state, self.counters = found
        else:
            with hosts.together():
                state = first_state or task.init()
        done = self.counters.iteration
        with hosts.together():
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
        if task.programs and not budget.is_used_up(self.counters):
            say("Compiling. The programs are cached, and this time doesn't count towards a limit.")
            compiling.compile_together(task.programs)
        task.restore(state, self.counters, self.storage)
        self.storage.continue_from(self.counters, self._model())
        with hosts.together():
            if hosts.is_leader():  # It records this command's limits.
                self.directory.lock.confirm()
                stored_config.write(self.directory, config, task.identity)
                if not found or not budget.is_used_up(self.counters):
                    provenance.write(self.directory, origin.resumed_after(done))
        self._save()

    def _iterate(self) -> Metrics:
        begun = self.counters.plus(iteration=1)
        try:
            self.counters, metrics = self.task.iterate(begun, self.display.say)
        except DivergenceError as error:
            assert self.storage.saved is not None
            raise ZeroError(
                f"{error} in iteration {begun.iteration}; the last good checkpoint, of iteration "
                f"{self.storage.saved.iteration}, is still the latest. A new run with a lower "
                "learner.learning_rate may avoid this"
            ) from None
        return {"iteration": begun.iteration, "teraflops": self.counters.teraflops} | metrics

    def _keep_and_rate(self, journal: Journal, stop: Stop) -> None:
        if self.counters.iteration % self.config.model_interval == 0:
            model = self._model()
            self.storage.write_model(model)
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


def _require_one_config(config: RunConfig, task: Task) -> None:
    digest = hashlib.sha256(repr((config, task.identity)).encode()).hexdigest()
    if len(set(hosts.exchange(digest))) > 1:
        raise ZeroError("the hosts were given different settings; start one command on all")


def _all_go_on(is_used_up: bool, stop: Stop) -> bool:
    """One host's clock or signal stops them all."""
    votes = hosts.exchange([is_used_up, stop.signal_number])
    signal_number = max(number for _, number in votes)
    stop.request(signal_number)
    # This doesn't ask `stop` itself, because only this host knows of a signal since the vote.
    return not any(is_used_up for is_used_up, _ in votes) and not signal_number
