"""The library's ways to train a model, and to measure one on held-out games."""

import os
from collections.abc import Callable

import optax

from zero import networks
from zero.errors import ZeroError
from zero.models import load_model
from zero.nets.model import Model
from zero.run.config import RunConfig
from zero.run.loop import run_task
from zero.run.task import Task
from zero.selfplay.config import TrainConfig
from zero.selfplay.task import SelfPlay
from zero.supervised import held_out
from zero.supervised.config import SupervisedConfig
from zero.supervised.task import Supervised


def train_model(
    config: RunConfig,
    run_dir: str | os.PathLike[str],
    *,
    network: networks.Custom | None = None,
    optimizer: optax.GradientTransformation | None = None,
) -> Model:
    """Trains until the config's limit, and returns the latest model.

    A config from `preset` trains by self-play, and one from `supervised_preset` on a data set.
    A run that is already in `run_dir` goes on from its latest checkpoint. `network` and
    `optimizer` take the place of the config's (docs/library.md). On a pod, every host makes the
    same call (docs/pods.md).
    """
    if not isinstance(config, TrainConfig | SupervisedConfig):
        raise ZeroError(f"config must come from zero.preset(), and {config!r:.40} doesn't")
    return train_with(config, run_dir, lambda: (network, optimizer))


def train_with(
    config: TrainConfig | SupervisedConfig,
    run_dir: str | os.PathLike[str],
    own_code: Callable[[], tuple[networks.Custom | None, optax.GradientTransformation | None]],
) -> Model:
    """`own_code` gives any network and optimiser. It may compute, so JAX is set up before it."""

    def make_task() -> Task:
        network, optimizer = own_code()
        if not isinstance(optimizer, optax.GradientTransformation | None):
            raise ZeroError(
                f"an optimizer must be optax's, as optax.adam(1e-3) is, not {optimizer!r:.60}"
            )
        built = networks.build(config.network, network)
        if isinstance(config, TrainConfig):
            return SelfPlay(config, built, optimizer)
        return Supervised(config, built, optimizer)

    return run_task(config, run_dir, make_task)


def measure_predictions(
    model: Model | str | os.PathLike[str],
    data: str | os.PathLike[str],
    *,
    size: int | None = None,
    positions: int = 20_000,
) -> held_out.Predictions:
    """Measures a model, with no search, on a data set's held-out games of one size.

    The size is by default the model's. The same arguments draw the same positions for any model.
    """
    model = model if isinstance(model, Model) else load_model(model)
    size = size or model.size
    model.require_size(size)
    return held_out.measure(model, held_out.held_out_games(data, size), positions)
