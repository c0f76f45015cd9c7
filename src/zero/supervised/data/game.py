"""A game as a data set holds it, and the record of a game that was skipped."""

import hashlib
from typing import NamedTuple

import numpy as np


def label_type(size: int) -> np.dtype:
    """A teacher's view of one position, for the side to move. What it doesn't predict is NaN."""
    return np.dtype(
        [
            ("move", "<i2"),  # the number of moves before the position
            ("policy", "<f2", (size * size + 1,)),
            ("value", "<f2"),
            ("score", "<f2"),
            ("ownership", "<f2", (size, size)),
        ]
    )


class Game(NamedTuple):
    """A game of M moves in which the colours alternate. A is the number of actions."""

    name: str
    setup: np.ndarray  # bool[2, size, size]: Black's and White's stones before the first move
    to_play: int
    komi: float
    actions: np.ndarray  # int16[M]
    result: float  # 1 where Black won, -1 where White did, 0 for a draw, NaN if unknown
    area: np.ndarray | None = None  # uint32[2, size]: the final areas of a game of self-play
    policies: np.ndarray | None = None  # float16[M, A]: the search policies of a game of self-play
    chosen: int = -1  # If only one position is to be trained on, this many moves precede it.
    values: np.ndarray | None = None  # float16[M]: self-play's search values, from Black's side
    labels: np.ndarray | None = None  # a teacher's view of some positions, in rows of `label_type`

    @property
    def size(self) -> int:
        return self.setup.shape[-1]

    def digest(self) -> int:
        """Returns a 64-bit hash that ignores rotations, reflections and the final passes."""
        points = np.arange(self.size**2, dtype="<i2").reshape(self.size, self.size)
        views = [np.rot90(side, turns).ravel() for side in (points, points.T) for turns in range(4)]
        moves = self.actions[: np.flatnonzero(self.actions != points.size).max(initial=-1) + 1]

        def seen_from(view: np.ndarray) -> bytes:
            stones = [np.sort(view[colour.ravel()]) for colour in self.setup]
            played = np.append(view, points.size)[moves]
            header = np.array([self.size, self.to_play, *map(len, stones)])
            return np.concatenate([header, *stones, played]).astype("<i2").tobytes()

        return int.from_bytes(hashlib.blake2b(min(map(seen_from, views)), digest_size=8).digest())


class Skipped(NamedTuple):
    """A game that was left out of a data set."""

    name: str
    cause: str  # one of a few fixed phrases, by which skipped games are counted
    detail: str = ""
