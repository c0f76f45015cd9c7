"""Checks a command against its run directory, takes the lock, and hands over to the loop."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from zero.errors import ZeroError
from zero.nets.model import Model
from zero.run import stored_config
from zero.run.config import RunConfig
from zero.run.course import Course
from zero.run.loop import Loop, require_workable
from zero.run.storage import Storage
from zero.run.task import Task
from zero.runtime import files, hosts, pod, process, sharing
from zero.runtime.progress import Display
from zero.runtime.run_directory import RunDirectory
from zero.runtime.signals import deferred_stop

Config = TypeVar("Config", bound=RunConfig)


def run_task(
    config: Config,
    run_dir: str | os.PathLike[str],
    make_task: Callable[[Config], Task],
    *,
    new_stage: Mapping[str, Any] | None = None,
    branch_from: str | os.PathLike[str] | None = None,
) -> Model:
    """Starts or resumes a run, and returns its latest model.

    JAX is set up before `make_task`, which is given each stage's settings.
    """
    process.configure()
    process.make_cores_devices(config.games_at_once, config.learner.batch_size)
    with pod.joined(), contextlib.ExitStack() as stack:
        with hosts.together():
            run = origin = RunDirectory(run_dir)
            exists = stored_config.require_same_settings(run, config)
            if branch_from is not None and not exists:
                origin = RunDirectory(branch_from)
                is_run = origin.read_config() is not None
                exists = is_run and stored_config.require_same_settings(origin, config)
            if not exists and (new_stage is not None or origin is not run):
                raise ZeroError(f"there is no run in {origin.path} to go on from")
            task = make_task(config)
            stored_config.require_same_identity(origin, task.identity)
            # A run that can't start is refused here, before it has a directory.
            first_state = None if exists else task.init()
            if not exists:
                require_workable(Course(config), make_task, begun=0)
        _require_one_config(config, new_stage, task.identity)
        stack.enter_context(sharing.claimed())
        display = stack.enter_context(Display())
        stack.enter_context(run.lock.held(display.say))
        with hosts.together():
            if hosts.is_leader() and origin is not run and not files.exists(run.config):
                run.copy_from(origin)
        with hosts.together():
            # Another trainer may have begun a run here before this one had the lock.
            stored_config.require_same_settings(run, config)
            stored_config.require_same_identity(run, task.identity)
        with hosts.together():
            if hosts.is_leader() and not files.exists(run.config):
                stored_config.write(run, config, task.identity)
        storage = Storage(run, config.model_interval, config.size, display.say)
        stack.callback(storage.close)
        stop = stack.enter_context(deferred_stop())
        loop = Loop(Course(config), run, make_task, task, storage, display)
        del task  # Or its arrays would stay on the devices through the later stages.
        return loop.run(first_state, new_stage, stop)


def _require_one_config(*asked: object) -> None:
    digest = hashlib.sha256(repr(asked).encode()).hexdigest()
    if len(set(hosts.exchange(digest))) > 1:
        raise ZeroError("the hosts were given different settings; start one command on all")
