"""Win rates for play with search.

The recipe's value predicts games of self-play, whose few simulations and noise throw many leads
away. The engine holds a lead more often, above all on a small board, where its search reads much
of the game. docs/measurements.md has the games that these figures were fitted to.
"""

import numpy as np

from zero.nets.model import Model

_SIZES, _SHARPNESS = (9, 19), (2.0, 1.0)


def needs_sharpening(model: Model) -> bool:
    return model.is_from_nothing and model.network.config.architecture == "nested"


def sharpness_on(size: int) -> float:
    return float(np.interp(size, _SIZES, _SHARPNESS))


def win_rate(value: float, sharpness: float = 1) -> float:
    """The chance that goes with a value from -1 to 1, with its odds raised to the `sharpness`."""
    won = min(1.0, max(0.0, (1 + value) / 2))
    return won**sharpness / (won**sharpness + (1 - won) ** sharpness)
