"""The library's ways to make data sets, to read them, and to measure a model by one."""

import os
from collections.abc import Iterator, Sequence

from zero import networks
from zero.errors import ZeroError
from zero.models import load_model
from zero.nets.config import NetworkConfig
from zero.nets.model import Model
from zero.supervised import held_out
from zero.supervised.data.batches import Batch, batches_of
from zero.supervised.data.importing import DEFAULT_HELD_OUT, Source, import_games
from zero.supervised.data.labelling import Teacher
from zero.supervised.data.stored import Summary, read_summary

DEFAULT_POSITIONS = 20_000  # to measure a model on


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
