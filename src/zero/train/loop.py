"""A whole run: start or resume, iterate until a limit or a signal, and save."""

import contextlib
import hashlib
import os
import time

import flax.linen as nn

from zero.errors import ZeroError
from zero.nets.model import Model
from zero.nets.network import Network
from zero.runtime import devices, hosts, pod, process
from zero.runtime.metrics import Metrics
from zero.runtime.progress import Display, clock
from zero.runtime.run_directory import RunDirectory
from zero.runtime.signals import Stop, deferred_stop
from zero.train.budget import Budget
from zero.train.config import TrainConfig
from zero.train.journal import Journal
from zero.train.programs import Programs
from zero.train.storage import Storage, check_resumable
from zero.train.trainer import Trainer


def train_model(
    config: TrainConfig, run_dir: str | os.PathLike[str], *, network: nn.Module | None = None
) -> Model:
    """Trains by self-play until the config's limit, and returns the latest model.

    A run that is already in `run_dir` goes on from its latest checkpoint. `network` is a Flax
    module to train in the place of the ResNet: `network(planes, train)` returns a `Prediction`.
    On a pod, every host makes the same call (docs/pods.md).
    """
    if not isinstance(config, TrainConfig):
        raise ZeroError(f"config must come from zero.preset(), and {config!r:.40} doesn't")
    started = time.monotonic()
    process.configure()
    process.make_cores_devices(config.selfplay.games, config.learner.batch_size)
    with pod.joined(), contextlib.ExitStack() as stack:
        with hosts.together():
            run, built = RunDirectory(run_dir), Network(config.network, network)
            check_resumable(run, config, built)
            programs = Programs(config, built)
        _require_one_config(config, built.name)
        display = stack.enter_context(Display())
        stack.enter_context(run.lock.held(display.say))
        with hosts.together():
            check_resumable(run, config, built)  # Again: it wasn't locked the first time.
        stop = stack.enter_context(deferred_stop())
        storage = stack.enter_context(contextlib.closing(Storage(run, programs)))
        trainer = Trainer(programs, storage, warn=display.say)
        iteration = trainer.counters.iteration
        journal = Journal(run, programs, iteration)
        verb = f"Resuming after iteration {iteration}" if iteration else "Starting"
        display.say(
            f"{verb} in {run.path}: {config.size}x{config.size} on {devices.describe()}. "
            "Ctrl-C saves and stops."
        )
        if config.init_from and not iteration and built.custom is None:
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
            headline = _headline(metrics, journal.elo)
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


def _require_one_config(config: TrainConfig, network_name: str | None) -> None:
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


def _headline(metrics: Metrics, elo: float | None) -> str:
    line = (
        f"iteration {metrics['iteration']}  games {metrics['games']:,}  "
        f"loss {metrics['loss']:.3f}  length {metrics['game_length']:.0f}  "
        f"Black wins {metrics['black_win_rate']:.0%}"
    )
    return line if elo is None else f"{line}  Elo {elo:z.0f}"
