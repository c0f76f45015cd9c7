"""The library's way to train a model."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import optax

from zero import networks, players
from zero.errors import ZeroError
from zero.nets.model import Model
from zero.run import rater, retuning
from zero.run.config import RunConfig
from zero.run.opponents import Opponent
from zero.run.start import run_task
from zero.run.task import Task
from zero.selfplay.config import TrainConfig
from zero.selfplay.presets import PRESETS
from zero.selfplay.task import SelfPlay
from zero.supervised.config import PRESETS as SUPERVISED_PRESETS
from zero.supervised.config import SupervisedConfig
from zero.supervised.task import Supervised


def train_model(
    config: RunConfig,
    run_dir: str | os.PathLike[str],
    *,
    network: networks.Custom | None = None,
    optimizer: optax.GradientTransformation | None = None,
    new_stage: Mapping[str, Any] | None = None,
    branch_from: str | os.PathLike[str] | None = None,
) -> Model:
    """Trains until the config's limit, and returns the latest model.

    A config from `preset` trains by self-play, and one from `supervised_preset` on a data set.
    A run that is already in `run_dir` goes on from its latest checkpoint. `network` and
    `optimizer` take the place of the config's (docs/library.md). On a pod, every host makes the
    same call (docs/pods.md).

    `new_stage` changes settings from the latest checkpoint on, and is written as for
    `config.replace`. `branch_from` begins the run as a copy of another (docs/stages.md).
    """
    if not isinstance(config, TrainConfig | SupervisedConfig):
        raise ZeroError(f"config must come from zero.preset(), and {config!r:.40} doesn't")
    presets = PRESETS if isinstance(config, TrainConfig) else SUPERVISED_PRESETS
    config = retuning.as_it_began(config, presets.get(config.preset, config), run_dir)
    if network is not None or optimizer is not None:  # They can't grow.
        config = config.replace(preset_schedule=())
    course = {"new_stage": new_stage, "branch_from": branch_from}
    return train_with(config, run_dir, lambda: (network, optimizer), **course)


def train_with(
    config: TrainConfig | SupervisedConfig,
    run_dir: str | os.PathLike[str],
    own_code: Callable[[], tuple[networks.Custom | None, optax.GradientTransformation | None]],
    **course: Any,
) -> Model:
    """`own_code` gives any network and optimiser. It may compute, so JAX is set up before it."""

    @functools.cache
    def opponents() -> list[Opponent]:
        network, _ = own_code()
        offered = [] if network is None else [network]
        return [_opponent(name, config, offered) for name in config.opponents]

    def make_task(stage: TrainConfig | SupervisedConfig) -> Task:
        network, optimizer = own_code()
        if not isinstance(optimizer, optax.GradientTransformation | None):
            raise ZeroError(
                f"an optimizer must be optax's, as optax.adam(1e-3) is, not {optimizer!r:.60}"
            )
        if stage.network != config.network and (network, optimizer) != (None, None):
            raise ZeroError("a run with a network or an optimiser of your own can't grow")
        built = networks.build(stage.network, network)
        task: Task
        if isinstance(stage, TrainConfig):
            task = SelfPlay(stage, built, optimizer)
        else:
            task = Supervised(stage, built, optimizer)
        task.fixed_opponents = opponents()
        return task

    return run_task(config, run_dir, make_task, **course)


def _opponent(name: str, config: RunConfig, offered: Sequence[networks.Custom]) -> Opponent:
    """Unless it names another, it has the small search of a run's own rating."""
    named = players.resolve(name, 0, rater.SEARCH, None, offered)
    if named.program:
        raise ZeroError(f"opponents must be models, which play on the device, and not {name}")
    entry = players.entry(named, config.size, config.opponent_games)
    terms = f"{players.identity(named)}; {config.size}x{config.size}, komi {config.komi:g}"
    return Opponent(entry, terms, config.opponent_games)
