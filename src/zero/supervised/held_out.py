"""How well a model predicts games that it never trained on: the paper's Figures 3b and 3c."""

import dataclasses
import math
import os

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from zero.errors import ZeroError
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.model import Model
from zero.nets.network import Network
from zero.nets.prediction import Prediction
from zero.supervised.data import sampling
from zero.supervised.data.stored import Split

_AT_ONCE, _EACH = 256, 8  # positions in a batch, and positions from each game


@dataclasses.dataclass(frozen=True)
class Predictions:
    """Intervals are 95%, and allow for the likeness of positions from one game."""

    positions: int  # drawn with replacement
    games: int  # that they came from
    accuracy: float  # the share where the network's likeliest legal move was the one played
    accuracy_interval: tuple[float, float]
    value_error: float | None  # (z - v)^2 / 4, so a value of 0 scores 0.25; None with no results
    value_error_interval: tuple[float, float] | None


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
    found = []
    for part in zip(np.split(games, batches), np.split(moves, batches), strict=True):
        boards, targets = _replayed(sampling.gather(split, *part))
        found.append(_hits_and_errors(model.network, model.predict_at(boards), boards, targets))
    hits, errors = np.concatenate(found, axis=1)
    games, is_known, is_asked = games.repeat(each), ~np.isnan(errors), ~np.isnan(hits)
    value = mean_over_games(errors[is_known], games[is_known]) if is_known.any() else (None, None)
    accuracy = mean_over_games(hits[is_asked], games[is_asked])
    return Predictions(len(hits), len(np.unique(games)), *accuracy, *value)


_replayed = jax.jit(sampling.Sample.replayed)


@jax.jit
def _hits_and_errors(
    network: Network, seen: Prediction, positions: Position, targets: sampling.Targets
) -> Array:
    """float32[2, positions]. A network that isn't taught to pass gets NaN for a pass."""
    logits = jnp.where(jax.vmap(rules.legal_actions)(positions), seen.policy_logits, -jnp.inf)
    hits = (logits.argmax(axis=1) == targets.action).astype(jnp.float32)
    if network.taught_moves is not None:
        may_pass = jax.vmap(network.taught_moves)(positions)[:, -1]
        hits = jnp.where(may_pass | (targets.action < positions.size**2), hits, jnp.nan)
    z = targets.result * rules.mover_sign(positions)
    return jnp.stack([hits, (z - seen.value) ** 2 / 4])


def mean_over_games(values: np.ndarray, games: np.ndarray) -> tuple[float, tuple[float, float]]:
    """With a cluster-robust interval: games are independent, and a game's positions are not."""
    mean, count = float(values.mean()), len(np.unique(games))
    if count < 2:
        return mean, (0.0, 1.0)
    error = float(np.linalg.norm(np.bincount(games, values - mean))) / len(values)
    margin = float(scipy.special.stdtrit(count - 1, 0.975)) * error * math.sqrt(count / (count - 1))
    return mean, (max(0, mean - margin), min(1, mean + margin))
