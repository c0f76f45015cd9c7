"""A whole run: start or resume, iterate until a limit or a signal, and save."""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable

import flax.linen as nn

from zero.errors import ZeroError
from zero.nets.config import NETWORKS_OF_2016
from zero.nets.model import Model
from zero.nets.network import Network
from zero.runtime import devices, hosts, pod, process
from zero.runtime.progress import Display, clock
from zero.runtime.run_directory import RunDirectory
from zero.runtime.signals import Stop, deferred_stop
from zero.train.budget import Budget
from zero.train.config import RunConfig, SupervisedConfig, TrainConfig
from zero.train.journal import Journal
from zero.train.learning import Learning
from zero.train.programs import Programs
from zero.train.self_play import SelfPlayTrainer
from zero.train.self_play_storage import SelfPlayStorage
from zero.train.storage import Storage, check_resumable
from zero.train.supervised import SupervisedPrograms, SupervisedTrainer
from zero.train.trainer import Trainer

Parts = tuple[Callable[..., Learning], Callable[..., Storage], Callable[..., Trainer]]


def train_model(
    config: RunConfig, run_dir: str | os.PathLike[str], *, network: nn.Module | None = None
) -> Model:
    """Trains until the config's limit, and returns the latest model.

    A config from `preset` trains by self-play, and one from `supervised_preset` on a data set.
    A run that is already in `run_dir` goes on from its latest checkpoint. `network` is a Flax
    module to train in the place of the ResNet: `network(planes, train)` returns a `Prediction`.
    On a pod, every host makes the same call (docs/pods.md).
    """
    return run_loop(config, run_dir, _parts_of(config), network)


def run_loop(
    config: RunConfig,
    run_dir: str | os.PathLike[str],
    parts: Parts,
    network: nn.Module | None = None,
) -> Model:
    make_programs, make_storage, make_trainer = parts
    started = time.monotonic()
    process.configure()
    batch = config.learner.batch_size
    games = config.selfplay.games if isinstance(config, TrainConfig) else batch
    process.make_cores_devices(games, batch)
    with pod.joined(), contextlib.ExitStack() as stack:
        with hosts.together():
            run, built = RunDirectory(run_dir), Network(config.network, network)
            check_resumable(run, config, built)
            programs = make_programs(config, built)
        _require_one_config(config, built.name)
        display = stack.enter_context(Display())
        stack.enter_context(run.lock.held(display.say))
        with hosts.together():
            check_resumable(run, config, built)  # Again: it wasn't locked the first time.
        stop = stack.enter_context(deferred_stop())
        storage = stack.enter_context(contextlib.closing(make_storage(run, programs)))
        trainer = make_trainer(programs, storage, display.say)
        iteration = trainer.counters.iteration
        journal = Journal(run, programs, iteration)
        verb = f"Resuming after iteration {iteration}" if iteration else "Starting"
        display.say(
            f"{verb} in {run.path}: {config.size}x{config.size} on {devices.describe()}. "
            "Ctrl-C saves and stops."
        )
        is_built_in = built.custom is None and config.network.architecture not in NETWORKS_OF_2016
        if config.init_from and not iteration and is_built_in:
            shape = f"{config.network.blocks} blocks of {config.network.channels} channels"
            display.say(f"Its network is that of {config.init_from}, with {shape}.")
        budget = Budget(config, iteration, trainer.counters.seconds, started, trainer.teraflops())
        journal.rate(trainer.counters, stop.is_requested)  # A stop may have cut this one short.
        while _all_go_on(budget, stop):
            began = time.monotonic()
            metrics = trainer.iterate()
            metrics["seconds"] = round(time.monotonic() - began, 3)
            storage.check()
            journal.write(metrics)
            if metrics["iteration"] % config.model_interval == 0:
                storage.finish_writing()  # The rater reads the stored model.
                journal.rate(trainer.counters, stop.is_requested)
            if metrics["iteration"] % config.checkpoint_interval == 0:
                journal.commit(is_last=False)
                trainer.save(budget.seconds_spent())
            budget.count_iteration(metrics["seconds"], metrics["teraflops"])
            headline = f"iteration {metrics['iteration']}  {trainer.headline(metrics)}"
            headline += "" if journal.elo is None else f"  Elo {journal.elo:z.0f}"
            display.report(headline, budget.seconds_spent(), budget.seconds_left())
        journal.commit(is_last=True)
        trainer.save(budget.seconds_spent())
        storage.finish_writing()
        advice = "Raise the limit to go on" if budget.is_used_up else "The same command resumes"
        display.say(
            f"Iteration {trainer.counters.iteration} is saved in {run.path}, "
            f"after {clock(trainer.counters.seconds)} in all. {advice}."
        )
        return trainer.model()


def _parts_of(config: RunConfig) -> Parts:
    if isinstance(config, TrainConfig):
        return Programs, SelfPlayStorage, SelfPlayTrainer
    if isinstance(config, SupervisedConfig):
        return SupervisedPrograms, Storage, SupervisedTrainer
    raise ZeroError(f"config must come from zero.preset(), and {config!r:.40} doesn't")


def _require_one_config(config: RunConfig, network_name: str | None) -> None:
    digest = hashlib.sha256(repr((config, network_name)).encode()).hexdigest()
    if len(set(hosts.exchange(digest))) > 1:
        raise ZeroError("the hosts were given different settings; start one command on all")


def _all_go_on(budget: Budget, stop: Stop) -> bool:
    """One host's clock or signal speaks for all."""
    votes = hosts.exchange([budget.is_used_up, stop.signal_number])
    budget.is_used_up = any(is_used_up for is_used_up, _ in votes)
    signal_number = max(number for _, number in votes)
    stop.request(signal_number)
    # Not `stop` itself: a signal since the vote is known to this host alone.
    return not budget.is_used_up and not signal_number
