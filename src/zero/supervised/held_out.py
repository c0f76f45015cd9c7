"""How well a model predicts games that it never trained on, and any teacher's labels of them."""

import dataclasses
import math
import os
from typing import Any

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
from zero.runtime.intervals import score_interval
from zero.supervised.data import sampling
from zero.supervised.data.stored import Split

_AT_ONCE, _EACH = 256, 8  # positions in a batch, and positions from each game
_OF_POLICY, _OF_VALUE = ("agreement", "divergence"), ("won", "win_rate_error")
# Bounds for an interval's upper end, where that isn't 1.
_LARGEST = {"divergence": 100.0, "score_error": 1000.0, "ownership_error": 2.0}


Interval = tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Calibration:
    """The positions whose predicted win rate lies in one tenth of the range."""

    positions: int
    predicted: float  # the mean win rate of the side to move
    won: float  # the share that it won, with half for a draw
    won_interval: Interval


@dataclasses.dataclass(frozen=True)
class Distances:
    """From a teacher's labels. Each is None if the model or the teacher doesn't predict it."""

    agreement: float | None  # the share of positions where the two have the same likeliest move
    agreement_interval: Interval | None
    policy_divergence: float | None  # KL(teacher || model), in nats
    policy_divergence_interval: Interval | None
    win_rate_error: float | None  # the mean absolute difference, as are the next two
    win_rate_error_interval: Interval | None
    score_error: float | None  # in points
    score_error_interval: Interval | None
    ownership_error: float | None  # for each point, on the scale from -1 to 1
    ownership_error_interval: Interval | None


@dataclasses.dataclass(frozen=True)
class Predictions:
    """Intervals are 95%, and allow for the likeness of positions from one game."""

    positions: int  # drawn with replacement
    games: int  # that they came from
    accuracy: float  # the share where the network's likeliest legal move was the one played
    accuracy_interval: Interval
    # (z - v)^2 / 4, which is the Brier score of the win rate. It is None if no game has a result.
    value_error: float | None
    value_error_interval: Interval | None
    calibration: tuple[Calibration, ...]
    teacher: Distances | None  # if the data set has labels


def held_out_games(data: str | os.PathLike[str], size: int) -> Split:
    if not (games := Split(data, size, held_out=True)):
        raise ZeroError(
            f"{data} holds out no {size}x{size} game; make it from more games, or with a larger "
            "`zero dataset --held-out`"
        )
    games.require_labels()
    return games


def measure(model: Model, split: Split, positions: int, one_per_game: bool = False) -> Predictions:
    if positions < 1:
        raise ZeroError(f"positions must be at least 1, not {positions}")
    batches, each = math.ceil(positions / _AT_ONCE), 1 if one_per_game else _EACH
    chance, count = np.random.default_rng(0), batches * _AT_ONCE // each
    games, moves = sampling.draw(split, chance, count, each, one_per_game)
    found = []
    for part in zip(np.split(games, batches), np.split(moves, batches), strict=True):
        boards, targets = sampling.replay(sampling.gather(split, *part))
        found.append(_at_each_position(model.network, model.predict_at(boards), boards, targets))
    columns = jax.tree.map(lambda *parts: np.concatenate(parts), *found)
    games = games.repeat(each)
    lacking = _OF_POLICY * (not model.network.has_policy) + _OF_VALUE * (not model.has_value)
    columns |= {name: np.full(len(games), np.nan) for name in lacking}

    def means(*names: str) -> list[Any]:
        """Each column's mean and its interval, over the positions where it is known."""
        figures: list[Any] = []
        for name in names:
            is_known, most = ~np.isnan(columns[name]), _LARGEST.get(name, 1)
            known = columns[name][is_known], games[is_known]
            figures += mean_over_games(*known, most) if is_known.any() else (None, None)
        return figures

    accuracy, accuracy_interval, value_error, value_error_interval = means("hit", "value_error")
    distances = ("agreement", "divergence", "win_rate_error", "score_error", "ownership_error")
    return Predictions(
        positions=len(games),
        games=len(np.unique(games)),
        accuracy=accuracy,
        accuracy_interval=accuracy_interval,
        value_error=value_error,
        value_error_interval=value_error_interval,
        calibration=_calibration(columns["win_rate"], columns["won"], games),
        teacher=Distances(*means(*distances)) if split.has_labels else None,
    )


@jax.jit
def _at_each_position(
    network: Network, seen: Prediction, positions: Position, targets: sampling.Targets
) -> dict[str, Array]:
    """Each is float32[positions], with NaN for what can't be told."""
    legal = jax.vmap(rules.legal_actions)(positions)
    log_p = jax.nn.log_softmax(seen.policy_logits, where=legal)
    hits = (log_p.argmax(axis=1) == targets.action).astype(jnp.float32)
    if network.taught_moves is not None:  # A network that isn't taught to pass isn't asked to.
        may_pass = jax.vmap(network.taught_moves)(positions)[:, -1]
        hits = jnp.where(may_pass | (targets.action < positions.size**2), hits, jnp.nan)
    win_rate, won = (1 + seen.value) / 2, (1 + targets.result * rules.mover_sign(positions)) / 2
    found = {"hit": hits, "win_rate": win_rate, "won": won, "value_error": (won - win_rate) ** 2}
    if targets.labels is None:
        return found
    told = jax.tree.map(lambda label: label.astype(jnp.float32), targets.labels)
    pi = told.policy / told.policy.sum(axis=1, keepdims=True)
    ownership = jnp.nan if seen.ownership_logits is None else jnp.tanh(seen.ownership_logits)
    return found | {
        "agreement": (log_p.argmax(axis=1) == pi.argmax(axis=1)).astype(jnp.float32),
        "divergence": jnp.sum(pi * (jnp.log(pi) - log_p), axis=1, where=pi > 0),
        "win_rate_error": jnp.abs(seen.value - told.value) / 2,
        "score_error": jnp.abs((jnp.nan if seen.score is None else seen.score) - told.score),
        "ownership_error": jnp.abs(ownership - told.ownership).mean(axis=(1, 2)),
    }


def _calibration(
    win_rates: np.ndarray, won: np.ndarray, games: np.ndarray
) -> tuple[Calibration, ...]:
    tenths = np.where(np.isnan(won), -1, np.minimum(win_rates * 10, 9).astype(int))
    return tuple(
        Calibration(
            int(at.sum()), float(win_rates[at].mean()), *mean_over_games(won[at], games[at])
        )
        for tenth in range(10)
        if (at := tenths == tenth).any()
    )


def mean_over_games(
    values: np.ndarray, games: np.ndarray, most: float = 1.0
) -> tuple[float, Interval]:
    """With a cluster-robust interval: games are independent, and a game's positions are not."""
    mean, count = float(values.mean()), len(np.unique(games))
    if count < 2:
        return mean, (0.0, most)
    if mean in (0, 1) and np.ptp(values) == 0:  # No spread is seen, which doesn't make it certain.
        return mean, score_interval(mean, count)
    error = float(np.linalg.norm(np.bincount(games, values - mean))) / len(values)
    margin = float(scipy.special.stdtrit(count - 1, 0.975)) * error * math.sqrt(count / (count - 1))
    return mean, (max(0, mean - margin), min(most, mean + margin))
