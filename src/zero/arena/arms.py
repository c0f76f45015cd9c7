"""Compares *arms*: groups of runs that differ only in their seeds.

Two seeds of one recipe can end 100 Elo apart, however many games they play. So an arm's interval
comes from the spread of its runs' ratings, which holds the noise of the games as well.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from zero.arena.rating import Rating


@dataclasses.dataclass(frozen=True)
class Arm:
    """Every rating here has the first arm's mean at 0. Intervals are 95%."""

    name: str
    elo: float  # the mean of its runs, and so its lead over the first arm
    elo_interval: tuple[float, float]  # of that mean alone, by Student's t
    difference_interval: tuple[float, float] | None  # of that lead, by Welch's t
    runs: tuple[float, ...]  # their ratings, in order
    players: tuple[str, ...]


def compare(arms: Mapping[str, Sequence[Rating]]) -> list[Arm]:
    elos = {name: np.array([rating.elo for rating in runs]) for name, runs in arms.items()}
    first = next(iter(elos.values()))
    found = []
    for name, own in elos.items():
        lead = float(own.mean() - first.mean())
        alone, both = margin_of_mean(own), _margin_of_difference(own, first)
        found.append(
            Arm(
                name,
                lead,
                (lead - float(alone), lead + float(alone)),
                None if own is first else (lead - both, lead + both),
                tuple((own - first.mean()).tolist()),
                tuple(rating.name for rating in arms[name]),
            )
        )
    return found


def margin_of_mean(values: np.ndarray) -> np.ndarray:
    """Half the width of a 95% interval for the mean over the first axis."""
    error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
    return scipy.special.stdtrit(len(values) - 1, 0.975) * error


def _margin_of_difference(one: np.ndarray, other: np.ndarray) -> float:
    variances = np.array([runs.var(ddof=1) / len(runs) for runs in (one, other)])
    if not variances.any():
        return 0.0
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(one) - 1, len(other) - 1])
    return float(scipy.special.stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))
