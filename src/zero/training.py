"""The library's ways to train a model, and to make, read and measure by data sets."""

import os
from collections.abc import Callable, Iterator, Sequence

import optax

from zero import networks, players
from zero.arena.match import Entry, most_slots
from zero.engine.player import Player, RandomPlayer
from zero.errors import ZeroError
from zero.models import load_model
from zero.nets.config import NetworkConfig
from zero.nets.model import Model
from zero.run import rater
from zero.run.config import RunConfig
from zero.run.loop import run_task
from zero.run.opponents import Opponent
from zero.run.task import Task
from zero.selfplay.config import TrainConfig
from zero.selfplay.task import SelfPlay
from zero.supervised import held_out
from zero.supervised.config import SupervisedConfig
from zero.supervised.data.batches import Batch, batches_of
from zero.supervised.data.importing import DEFAULT_HELD_OUT, Source, import_games
from zero.supervised.data.labelling import Teacher
from zero.supervised.data.stored import Summary, read_summary
from zero.supervised.task import Supervised

DEFAULT_POSITIONS = 20_000  # to measure a model on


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
        task: Task
        if isinstance(config, TrainConfig):
            task = SelfPlay(config, built, optimizer)
        else:
            task = Supervised(config, built, optimizer)
        offered = [] if network is None else [network]
        task.fixed_opponents = [_opponent(name, config, offered) for name in config.opponents]
        return task

    return run_task(config, run_dir, make_task)


def _opponent(name: str, config: RunConfig, offered: Sequence[networks.Custom]) -> Opponent:
    """Unless it names another, it has the small search of a run's own rating."""
    named, size, games = (
        players.resolve(name, 0, rater.SEARCH, None, offered),
        config.size,
        config.opponent_games,
    )
    if named.program:
        raise ZeroError(f"opponents must be models, which play on the device, and not {name}")
    player: Player = RandomPlayer()
    if named.model:
        player = players.search_player(named.model, named.config, size, most_slots(games))
    terms = f"{players.identity(named)}; {size}x{size}, komi {config.komi:g}"
    return Opponent(Entry(named.name, player), terms, games)


def make_dataset(
    inputs: Source | Sequence[Source],
    out: Source,
    *,
    held_out: float = DEFAULT_HELD_OUT,
    teacher: Model | Source | None = None,
    positions: int | None = None,
) -> Summary:
    """Reads SGF files, folders, archives, run directories and data sets into the new folder `out`.

    `held_out` is the fraction of the games to hold out from training. A hash of a game's moves
    decides whether it is held out, so data sets with the same fraction hold out the same games.
    `teacher` labels every position, or at most `positions` of each board size.
    """
    if teacher is None:
        if positions is not None:
            raise ZeroError("positions limits what a teacher labels, so it needs a teacher")
        return import_games(inputs, out, held_out, None)
    labeller = Teacher(teacher if isinstance(teacher, Model) else load_model(teacher), positions)
    labeller.check()
    return import_games(inputs, out, held_out, labeller)


def read_batches(
    source: Source,
    batch_size: int = 256,
    *,
    size: int | None = None,
    held_out: bool = False,
    network: Model | networks.Custom | None = None,
    seed: int = 0,
) -> Iterator[Batch]:
    """Yields each position of a run's window or of a data set once, shuffled (docs/library.md).

    The inputs are those that `network` reads, or a model's network, and by default Zero's own.
    """
    built = (
        network.network if isinstance(network, Model) else networks.build(NetworkConfig(), network)
    )
    return batches_of(source, built, batch_size, size, held_out, seed)


def measure_predictions(
    model: Model | str | os.PathLike[str],
    data: str | os.PathLike[str],
    *,
    size: int | None = None,
    positions: int = DEFAULT_POSITIONS,
) -> held_out.Predictions:
    """Measures a model, with no search, on a data set's held-out games of one size.

    The size is by default the model's, or the data set's commonest if it has none of that. The same
    arguments draw the same positions for any model.
    """
    model = model if isinstance(model, Model) else load_model(model)
    summary = read_summary(data)
    size = size or (model.size if model.size in summary.sizes else summary.commonest_size)
    model.require_size(size)
    return held_out.measure(model, held_out.held_out_games(data, size), positions)
