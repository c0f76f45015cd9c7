"""Positions drawn from a data set: K from each of G games, since a game is replayed to reach them.

A is the actions.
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
    """Of a position each. Results are Black's."""

    action: Any  # int16: the move that was played
    later_actions: Any  # int16[..., moves]: those after it, and -1 past the game's end
    policy: Any  # float16[..., A]: the search's, or else that move alone
    result: Any  # float32; NaN if unknown
    has_area: Any  # bool
    area: Any  # uint32[..., 2, size]


class Sample(struct.PyTreeNode):
    scripts: Scripts
    moves: Any  # int32[G, K]
    targets: Targets  # [G, K]

    def replayed(self) -> tuple[Position, Targets]:
        """[G * K], on the device."""
        pair = positions_at(self.scripts, self.moves), self.targets
        return jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), pair)


def draw(
    split: Split, chance: np.random.Generator, games: int, each: int, one_per_game: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Games [G] and their moves [G, K]. Every position of the split is as likely as any other."""
    if one_per_game:
        chosen = chance.integers(len(split), size=games)
        return chosen, split.chosen[chosen, None].repeat(each, axis=1)
    chosen = chance.choice(len(split), games, p=split.lengths / split.lengths.sum())
    # Spread over the game, since neighbouring positions teach much the same.
    shares = (np.arange(each) + chance.random((games, each))) / each
    return chosen, (shares * split.lengths[chosen, None]).astype(np.int32)


def gather(split: Split, chosen: np.ndarray, moves: np.ndarray) -> Sample:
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
