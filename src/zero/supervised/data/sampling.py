"""Samples training positions from a data set.

A game must be replayed to reach a position, so a sample takes K positions from each of G games.
A is the number of actions.
"""

from typing import Any

import jax
import numpy as np
from flax import struct

from zero.go.position import Position
from zero.nets.config import MOST_MOVES_AHEAD
from zero.supervised.data.replaying import Scripts, positions_at
from zero.supervised.data.stored import Split


class Targets(struct.PyTreeNode):
    """The training targets of a batch of positions. Results are from Black's side."""

    action: Any  # int16: the move that was played
    later_actions: Any  # int16[..., moves]: the moves after it, and -1 past the game's end
    policy: Any  # float16[..., A]: the search's policy, or else the played move as one-hot
    result: Any  # float32; NaN if unknown
    has_area: Any  # bool: whether the game's final areas are known
    area: Any  # uint32[..., 2, size]: Black's and White's final areas, as bitboards


class Sample(struct.PyTreeNode):
    """G games, with K positions chosen in each."""

    scripts: Scripts
    moves: Any  # int32[G, K]: the number of moves before each position
    targets: Targets  # [G, K]

    def replayed(self) -> tuple[Position, Targets]:
        """Replays the games on the device, and returns the positions and targets, each [G * K]."""
        pair = positions_at(self.scripts, self.moves), self.targets
        return jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), pair)


def draw(
    split: Split, rng: np.random.Generator, games: int, each: int, one_per_game: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Draws the indices of `games` games, int[G], and `each` move numbers in each, int32[G, K].

    Every position of the split is equally likely. With `one_per_game`, every game is equally
    likely instead, and gives only its `chosen` position.
    """
    if one_per_game:
        chosen = rng.integers(len(split), size=games)
        return chosen, split.chosen[chosen, None].repeat(each, axis=1)
    chosen = rng.choice(len(split), games, p=split.lengths / split.lengths.sum())
    # The draws are stratified over the game, since neighbouring positions are highly correlated.
    shares = (np.arange(each) + rng.random((games, each))) / each
    return chosen, (shares * split.lengths[chosen, None]).astype(np.int32)


def gather(split: Split, chosen: np.ndarray, moves: np.ndarray) -> Sample:
    """Reads the games `chosen`, int[G], and their targets at `moves`, int32[G, K]."""
    games, size = [split[index] for index in chosen], split.size
    scripts, each = Scripts.of(games), moves.shape[1]
    actions = np.take_along_axis(scripts.actions, moves, axis=1)
    policies = np.eye(size**2 + 1, dtype=np.float16)[actions]
    areas = np.zeros((*moves.shape, 2, size), np.uint32)
    for index, game in enumerate(games):
        if game.policies is not None:
            policies[index] = game.policies[moves[index]]
        if game.area is not None:
            areas[index] = game.area
    results = np.array([[game.result] * each for game in games], np.float32)
    has_area = np.array([[game.area is not None] * each for game in games])
    ahead = moves[..., None] + np.arange(1, MOST_MOVES_AHEAD)
    later = np.take_along_axis(scripts.actions[:, None], ahead % scripts.actions.shape[1], axis=2)
    later[ahead >= split.lengths[chosen, None, None]] = -1
    return Sample(scripts, moves, Targets(actions, later, policies, results, has_area, areas))
