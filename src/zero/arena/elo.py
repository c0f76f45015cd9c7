"""Elo: a player that is d points ahead expects a score of 1 / (1 + 10 ** (-d / 400))."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from zero.runtime.intervals import Z_95

ELO_PER_LOGIT = 400 / math.log(10)


class Pairing(NamedTuple):
    """The first player's results against the second. Players are numbered from 0."""

    first: int
    second: int
    wins: int
    losses: int
    draws: int


def difference(score: float) -> float | None:
    """The lead that expects this score. None for 0 and 1, which no finite lead does."""
    return ELO_PER_LOGIT * math.log(score / (1 - score)) if 0 < score < 1 else None


def fit(players: int, pairings: Sequence[Pairing], anchor: int) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest ratings with the anchor at 0, and the half-widths of their 95% intervals.

    Each is [players]. The P pairings must link every player to the anchor. A draw is half a win
    and half a loss. The prior is one more draw for each player but the anchor, shared out evenly
    among the pairings: it keeps a clean sweep finite, and offsets the outward bias of few games.
    """
    if not pairings:
        return np.zeros(players), np.zeros(players)
    first, second, wins, losses, draws = np.array(pairings).T  # each [P]
    prior = (players - 1) / len(pairings)
    games = wins + losses + draws + prior
    points = wins + (draws + prior) / 2
    # Turns the ratings of all but the anchor into each pairing's lead: [P, players - 1].
    leads = np.delete(np.eye(players)[first] - np.eye(players)[second], anchor, axis=1)

    def surprise(logits: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood and its gradient."""
        lead = leads @ logits
        total = games @ np.logaddexp(0, lead) - points @ lead
        return total, leads.T @ (games * special.expit(lead) - points)

    def variances(logits: np.ndarray) -> np.ndarray:
        """Of each pairing's points, were there no draws: [P]."""
        expected = special.expit(leads @ logits)
        return games * expected * (1 - expected)

    def curvature(logits: np.ndarray) -> np.ndarray:
        return leads.T * variances(logits) @ leads

    start = np.zeros(players - 1)
    logits = optimize.minimize(surprise, start, jac=True, hess=curvature, method="trust-exact").x
    # Each pairing's points move the ratings by `influence`, and draws make those points steadier.
    influence = np.linalg.solve(curvature(logits), leads.T)  # [players - 1, P]
    noise = np.maximum(variances(logits) - draws / 4, variances(logits) / (draws + 1))
    margins = Z_95 * np.sqrt(influence**2 @ noise)
    return (
        np.insert(logits * ELO_PER_LOGIT, anchor, 0),
        np.insert(margins * ELO_PER_LOGIT, anchor, 0),
    )
