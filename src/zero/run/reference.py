"""The recipe's Elo curve on 9x9, as a run rates itself, for other runs to be set beside.

docs/measurements.md gives the runs that it comes from.
"""

import numpy as np

from zero.run.config import RunConfig

# Teraflops, and Elo over the untrained network, smoothed.
CURVE = (
    *((7, 810), (14, 1450), (25, 1660), (50, 1840), (100, 2010), (200, 2180)),  # the cpu preset
    *((400, 2255), (800, 2340)),  # what a run that grew went on to gain
)


def applies_to(config: RunConfig) -> bool:
    is_recipe = config.network.architecture == "nested" and config.init_from is None
    return config.command == "train" and config.size == 9 and is_recipe


def expected_elo(teraflops: float) -> float:
    """Past the curve's end, each doubling is taken to gain what the last one did."""
    doublings, elos = np.log2([x for x, _ in CURVE]), [elo for _, elo in CURVE]
    last_gain = elos[-1] - np.interp(doublings[-1] - 1, doublings, elos)
    beyond = max(0, np.log2(teraflops) - doublings[-1])
    return float(np.interp(np.log2(teraflops), doublings, elos, left=0) + beyond * last_gain)
