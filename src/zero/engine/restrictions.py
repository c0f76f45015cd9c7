"""The moves that a GUI's `allow` and `avoid` keep out of a search. A is the actions."""

import dataclasses
from collections.abc import Collection
from typing import Self

import numpy as np

_DEEPEST = 10_000  # No tree goes so deep, and GUIs send far larger numbers to mean for ever.


@dataclasses.dataclass(frozen=True, eq=False)
class Restrictions:
    depths: np.ndarray  # int32[2, A]: for how many moves from the root each colour avoids an action

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(np.zeros((2, size * size + 1), np.int32))

    def avoiding(self, colour: int, actions: Collection[int], depth: int) -> "Restrictions":
        depths, listed = self.depths.copy(), list(actions)
        depths[colour, listed] = np.maximum(depths[colour, listed], min(depth, _DEEPEST))
        return Restrictions(depths)

    def allowing(self, colour: int, actions: Collection[int], depth: int) -> "Restrictions":
        return self.avoiding(colour, set(range(self.depths.shape[1])) - set(actions), depth)

    def first_moves(self, colour: int) -> np.ndarray:
        """bool[A]: those that the side to move may play at the root."""
        return self.depths[colour] == 0

    def keeping(self, colour: int, actions: np.ndarray) -> "Restrictions":
        """Narrows the first move to `actions`, bool[A], unless that would leave none."""
        if not np.any(actions & self.first_moves(colour)):
            return self
        return self.avoiding(colour, np.flatnonzero(~actions).tolist(), depth=1)
