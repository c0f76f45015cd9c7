"""A run as it stands, while a trainer may be adding to it. Its files are named by number alone."""

import functools
import hashlib
import pathlib
from typing import Any

import jax
import numpy as np

from zero import networks
from zero.errors import ZeroError
from zero.go import BLACK, State
from zero.go import position as rules
from zero.go.line import Line
from zero.models import load_model
from zero.nets.model import Model
from zero.networks import Custom
from zero.runtime import files, metrics, paths
from zero.runtime.run_directory import RunDirectory
from zero.runtime.series import Series

_MODELS_SHOWN = 6


def status(run: RunDirectory) -> dict[str, Any]:
    # Imported here because it loads the training libraries, which only a run needs.
    from zero.run.rater import stored_curve

    lines, curve = metrics.read(run), stored_curve(run)
    return {
        # Two runs in one folder differ in the time that their first iterations took.
        "identity": hashlib.sha256(repr((run.path, lines[:1])).encode()).hexdigest()[:16],
        "games": run.games.numbers(),
        "models": early_to_late(run),
        "latest": lines[-1] if lines else None,
        "elo": curve[-1].elo if len(curve) > 1 else None,
    }


def early_to_late(run: RunDirectory) -> list[int]:
    """A few of its trained models, closer together early on, when they change fastest."""
    numbers = run.models.numbers()
    numbers = numbers[1:] or numbers
    if len(numbers) <= _MODELS_SHOWN:
        return numbers
    places = np.geomspace(1, len(numbers) - _MODELS_SHOWN + 1, _MODELS_SHOWN).round()
    return [numbers[int(place) - 1 + shown] for shown, place in enumerate(places)]


def game(run: RunDirectory, iteration: int) -> bytes:
    return files.read_bytes(_inside(run, run.games, iteration))


def model(run: RunDirectory, iteration: int, network: Custom | None) -> Model:
    path = _inside(run, run.models, iteration)
    return _load(path, files.stamp(path), network and networks.named(network))


@functools.lru_cache(2 * _MODELS_SHOWN)  # Each step of a game asks them all.
def _load(path: paths.Path, stamp: object, network: Custom | None) -> Model:
    return load_model(path, network=network)


def _inside(run: RunDirectory, series: Series, number: int) -> paths.Path:
    path = series.path(number)
    if not files.exists(path):
        raise ZeroError(f"the run has no {series.folder.name}/{path.name}")
    if isinstance(path, pathlib.Path) and not path.resolve().is_relative_to(run.path.resolve()):
        raise ZeroError(f"{series.folder.name}/{path.name} is a link that leads out of the run")
    return path


def first_sight(model: Model, line: Line, komi: float) -> dict[str, Any]:
    """The network's policy with no search, and Black's win rate if it has a value head."""
    model.require_size(line.size)
    position = line.position(line.to_play, komi, pass_ends_game=True)  # as in self-play
    batch = jax.tree.map(lambda field: field[None], position)
    seen = model.predict(State(batch, past=batch.moves))
    policy = jax.nn.softmax(seen.policy_logits[0], where=rules.legal_actions(position))
    value = float(seen.value[0]) * (1 if line.to_play == BLACK else -1)
    return {
        "policy": np.round(policy.tolist(), 4).tolist(),
        "black_win_rate": (1 + value) / 2 if model.has_value else None,
    }
