"""Elo ratings. A player rated d points higher expects a score of 1 / (1 + 10 ** (-d / 400))."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # It loads each of its modules on first use, which keeps a command's start quick.

from zero.runtime.intervals import Z_95, score_interval

ELO_PER_LOGIT = 400 / math.log(10)


class Pairing(NamedTuple):
    """The first player's results against the second. Players are numbered from 0."""

    first: int
    second: int
    wins: int
    losses: int
    draws: int


def difference(score: float) -> float | None:
    """Returns the Elo difference that predicts this score, or None where that is infinite."""
    return ELO_PER_LOGIT * math.log(score / (1 - score)) if 0 < score < 1 else None


def lead(score: float, games: int) -> tuple[float | None, float | None, float | None]:
    """The `difference` that a match shows, and the ends of its 95% interval."""
    low, high = score_interval(score, games)
    return difference(score), difference(low), difference(high)


def fit(players: int, pairings: Sequence[Pairing], anchor: int) -> tuple[np.ndarray, np.ndarray]:
    """Fits a Bradley-Terry model by maximum likelihood, with the anchor's rating fixed at 0.

    Returns the ratings and the half-widths of their 95% intervals, each float[players].

    The P pairings must connect every player to the anchor. A draw counts as half a win and half a
    loss. The prior adds one draw for each player but the anchor, spread evenly over the pairings.
    It keeps the rating of an unbeaten player finite, and offsets the tendency of a fit to few
    games to exaggerate differences.
    """
    if not pairings:
        return np.zeros(players), np.zeros(players)
    first, second, wins, losses, draws = np.array(pairings).T  # each [P]
    prior = (players - 1) / len(pairings)
    games = wins + losses + draws + prior
    points = wins + (draws + prior) / 2
    # The design matrix, [P, players - 1], maps the free ratings to each pairing's difference.
    design = np.delete(np.eye(players)[first] - np.eye(players)[second], anchor, axis=1)

    def negative_log_likelihood(logits: np.ndarray) -> tuple[float, np.ndarray]:
        """Returns the value and its gradient."""
        leads = design @ logits
        total = games @ np.logaddexp(0, leads) - points @ leads
        return total, design.T @ (games * scipy.special.expit(leads) - points)

    def variances(logits: np.ndarray) -> np.ndarray:
        """Returns the variance that each pairing's points would have without draws, float[P]."""
        expected = scipy.special.expit(design @ logits)
        return games * expected * (1 - expected)

    def hessian(logits: np.ndarray) -> np.ndarray:
        return design.T * variances(logits) @ design

    start = np.zeros(players - 1)
    logits = scipy.optimize.minimize(
        negative_log_likelihood, start, jac=True, hess=hessian, method="trust-exact"
    ).x
    # The sandwich estimator of the variance: draws make the points vary less than the model says.
    influence = np.linalg.solve(hessian(logits), design.T)  # [players - 1, P]
    noise = np.maximum(variances(logits) - draws / 4, variances(logits) / (draws + 1))
    margins = Z_95 * np.sqrt(influence**2 @ noise)
    return (
        np.insert(logits * ELO_PER_LOGIT, anchor, 0),
        np.insert(margins * ELO_PER_LOGIT, anchor, 0),
    )
