"""Confidence intervals."""

import math

Z_95 = 1.959964  # standard errors to each end of a 95% interval


def score_interval(score: float, games: int) -> tuple[float, float]:
    """Returns Wilson's 95% interval for a mean score. It has width even at a score of 0 or 1."""

    def low_end(score: float) -> float:
        spread = Z_95 * math.sqrt(Z_95**2 + 4 * games * score * (1 - score))
        return 2 * games * score**2 / (2 * games * score + Z_95**2 + spread)

    return low_end(score), 1 - low_end(1 - score)
