"""Resignation, at a threshold that tunes itself (Silver et al. 2017).

A side resigns when its *resignation value*, the greater of the root's value and the best move's, is
under v_resign. Some games never resign. They show how often each threshold would have resigned a
game that wasn't lost.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from zero.selfplay.config import ResignationConfig

THRESHOLDS = np.linspace(-1, 0, 51, dtype=np.float32)  # No value is under the first.
_MEMORY = 1000  # Evidence fades to 1/e over this many games that never resign.


class Evidence(struct.PyTreeNode):
    """Counts of finished games that never resign. T is the number of thresholds."""

    games: Array
    resignations: Array  # [T]: games in which a side would have resigned
    mistakes: Array  # [T]: those in which the first side to resign would not have lost


def never_resigns(key: Array, began: Array, share: float) -> Array:
    """Picks the games that never resign, bool[B].

    A game is identified by its slot and by the move of the run at which it `began`, int32[B], so
    the choice stays the same all through the game.
    """

    def toss(slot: Array, began: Array) -> Array:
        return jax.random.bernoulli(jax.random.fold_in(jax.random.fold_in(key, slot), began), share)

    return jax.vmap(toss)(jnp.arange(len(began)), began)


def evidence(value: Array, result: Array, is_last: Array, counts: Array) -> Evidence:
    """Counts would-be resignations in the games where `counts` is set.

    Each argument is [moves, slots], oldest first. `value` is the resignation value, and `result`
    is the game's result for the mover.
    """

    def one_move_on(has_resigned: Array, row: tuple[Array, ...]) -> tuple[Array, Array]:
        value, is_last = row
        is_under = value[:, None] < THRESHOLDS  # [slots, T]
        return (has_resigned | is_under) & ~is_last[:, None], is_under & ~has_resigned

    nobody = jnp.zeros((value.shape[1], len(THRESHOLDS)), bool)
    resigns = jax.lax.scan(one_move_on, nobody, (value, is_last))[1] & counts[..., None]
    return Evidence(
        games=jnp.sum(is_last & counts),
        resignations=jnp.sum(resigns, axis=(0, 1)),
        mistakes=jnp.sum(resigns & (result >= 0)[..., None], axis=(0, 1)),
    )


class Tuner(struct.PyTreeNode):
    """Chooses v_resign, on the host. Checkpoints store these fields by name."""

    resignations: np.ndarray  # float32[T]: `Evidence`, in which older games weigh less
    mistakes: np.ndarray
    # These count over the whole run. A game is tested at the threshold chosen before it ended.
    tested: int = 0
    failed: int = 0

    @classmethod
    def start(cls) -> "Tuner":
        return cls(np.zeros_like(THRESHOLDS), np.zeros_like(THRESHOLDS))

    def _choice(self, config: ResignationConfig) -> int:
        """The highest threshold that is safe by a margin of about one standard error."""
        doubt = np.sqrt(self.mistakes) + 1
        is_safe = self.mistakes + doubt <= config.false_rate * self.resignations
        return int(np.flatnonzero(is_safe).max(initial=0))

    def threshold(self, config: ResignationConfig) -> np.float32:
        """The paper's v_resign."""
        return THRESHOLDS[self._choice(config)]

    def after(self, new: Evidence, config: ResignationConfig) -> "Tuner":
        kept, choice = np.float32(math.exp(-new.games / _MEMORY)), self._choice(config)
        return Tuner(
            resignations=kept * self.resignations + np.asarray(new.resignations, np.float32),
            mistakes=kept * self.mistakes + np.asarray(new.mistakes, np.float32),
            tested=self.tested + int(new.resignations[choice]),
            failed=self.failed + int(new.mistakes[choice]),
        )

    def metrics(self, config: ResignationConfig) -> dict[str, float]:
        return {
            "resign_threshold": round(float(self.threshold(config)), 2),
            "resignations_tested": self.tested,
            "resignations_false": self.failed,
        }
