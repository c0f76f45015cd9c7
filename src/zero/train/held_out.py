"""How well a model predicts games that it never trained on: the paper's Figures 3b and 3c."""

import dataclasses
import math
import os

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import stdtrit

from zero.errors import ZeroError
from zero.go import position as rules
from zero.nets.model import Model, load_model
from zero.nets.network import Network, Variables
from zero.supervised.data import sampling
from zero.supervised.data.stored import Split

DEFAULT_POSITIONS = 20_000
_AT_ONCE, _EACH = 256, 8  # positions, and those from one game


@dataclasses.dataclass(frozen=True)
class Predictions:
    """Intervals are 95%, and allow for the likeness of positions from one game."""

    positions: int  # drawn with replacement
    games: int  # that they came from
    accuracy: float  # the share where the network's likeliest legal move was the one played
    accuracy_interval: tuple[float, float]
    value_error: float | None  # (z - v)^2 / 4, so a value of 0 scores 0.25; None with no results
    value_error_interval: tuple[float, float] | None


def measure_predictions(
    model: Model | str | os.PathLike[str],
    data: str | os.PathLike[str],
    *,
    size: int | None = None,
    positions: int = DEFAULT_POSITIONS,
) -> Predictions:
    """On a data set's held-out games of one size, by default the model's. There is no search.

    The same arguments draw the same positions, for any model.
    """
    model = model if isinstance(model, Model) else load_model(model)
    size = size or model.size
    model.require_size(size)
    return measure(model, held_out_games(data, size), positions)


def held_out_games(data: str | os.PathLike[str], size: int) -> Split:
    if not (games := Split(data, size, held_out=True)):
        raise ZeroError(
            f"{data} holds out no {size}x{size} game; make it from more games, or with a larger "
            "`zero dataset --held-out`"
        )
    return games


def measure(model: Model, split: Split, positions: int, one_per_game: bool = False) -> Predictions:
    if positions < 1:
        raise ZeroError(f"positions must be at least 1, not {positions}")
    batches, each = math.ceil(positions / _AT_ONCE), 1 if one_per_game else _EACH
    chance, count = np.random.default_rng(0), batches * _AT_ONCE // each
    games, moves = sampling.draw(split, chance, count, each, one_per_game)
    variables = jax.device_put(model.variables)
    parts = zip(np.split(games, batches), np.split(moves, batches), strict=True)
    judged = [_judge(model.network, variables, sampling.gather(split, *part)) for part in parts]
    hits, errors = np.concatenate(judged, axis=1)
    games, is_known, is_asked = games.repeat(each), ~np.isnan(errors), ~np.isnan(hits)
    value = mean_over_games(errors[is_known], games[is_known]) if is_known.any() else (None, None)
    accuracy = mean_over_games(hits[is_asked], games[is_asked])
    return Predictions(len(hits), len(np.unique(games)), *accuracy, *value)


@jax.jit
def _judge(network: Network, variables: Variables, sample: sampling.Sample) -> Array:
    """Hits and value errors, float32[2, positions]. A network that can't pass is spared passes."""
    positions, targets = sample.replayed()
    seen = network.predict(variables, positions)
    logits = jnp.where(jax.vmap(rules.legal_actions)(positions), seen.policy_logits, -jnp.inf)
    z = targets.result * rules.mover_sign(positions)
    is_asked = network.config.can_pass | (targets.action < positions.size**2)
    hits = jnp.where(is_asked, logits.argmax(axis=1) == targets.action, jnp.nan)
    return jnp.stack([hits, (z - seen.value) ** 2 / 4])


def mean_over_games(values: np.ndarray, games: np.ndarray) -> tuple[float, tuple[float, float]]:
    """With a cluster-robust interval: games are independent, and a game's positions are not."""
    mean, count = float(values.mean()), len(np.unique(games))
    if count < 2:
        return mean, (0.0, 1.0)
    error = float(np.linalg.norm(np.bincount(games, values - mean))) / len(values)
    margin = float(stdtrit(count - 1, 0.975)) * error * math.sqrt(count / (count - 1))
    return mean, (max(0, mean - margin), min(1, mean + margin))
