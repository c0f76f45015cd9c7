"""Samples training positions from a data set.

A game must be replayed to reach a position, so a sample takes K positions from each of G games.
A is the number of actions.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from flax import struct

from zero.go import scoring
from zero.go.position import Position, mover_sign
from zero.learn.config import SEARCH_VALUE_DECAY
from zero.nets.config import MOST_MOVES_AHEAD
from zero.nets.head import Example
from zero.supervised.data.game import Game
from zero.supervised.data.replaying import Scripts, positions_at
from zero.supervised.data.stored import Split


class Labels(struct.PyTreeNode):
    """A teacher's view of a batch of positions, for the side to move. Each is float16."""

    policy: Any  # [..., A]
    value: Any
    score: Any
    ownership: Any  # [..., size, size]


class Targets(struct.PyTreeNode):
    """The training targets of a batch of positions. Results are from Black's side."""

    action: Any  # int16: the move that was played
    later_actions: Any  # int16[..., moves]: the moves after it, and -1 past the game's end
    policy: Any  # float16[..., A]: the search's policy, or else the played move as one-hot
    result: Any  # float32; NaN if unknown
    has_area: Any  # bool: whether the game's final areas are known
    area: Any  # uint32[..., 2, size]: Black's and White's final areas, as bitboards
    search_value: Any  # float32; NaN if there was no search
    later_value: Any  # float32: a decaying mean of the later searches' values, or else the result
    labels: Labels | None


class Sample(struct.PyTreeNode):
    """G games, with K positions chosen in each."""

    scripts: Scripts
    moves: Any  # int32[G, K]: the number of moves before each position
    targets: Targets  # [G, K]

    def replayed(self) -> tuple[Position, Targets]:
        """Replays the games on the device, and returns the positions and targets, each [G * K]."""
        pair = positions_at(self.scripts, self.moves), self.targets
        return jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), pair)


replay = jax.jit(Sample.replayed)


def example_of(position: Position, targets: Targets) -> Example:
    """A teacher's labels take the place of what the game itself tells, where it gives any."""
    sign = mover_sign(position)
    counted = jnp.where(targets.has_area, sign, jnp.nan)
    example = Example(
        position=position,
        action=targets.action.astype(jnp.int32),
        policy=targets.policy.astype(jnp.float32),
        result=sign * targets.result,
        later_value=sign * targets.later_value,
        ownership=counted * scoring.ownership(targets.area),
        score=counted * scoring.score(targets.area, position.komi),
        weight=jnp.float32(1),
        later_actions=targets.later_actions.astype(jnp.int32),
    )
    if targets.labels is None:
        return example
    told = jax.tree.map(lambda label: label.astype(jnp.float32), targets.labels)
    labels = {
        "policy": told.policy,
        "result": told.value,
        "later_value": told.value,
        "ownership": told.ownership,
        "score": told.score,
    }
    return example.replace(
        **{
            name: jnp.where(jnp.isnan(label), getattr(example, name), label)
            for name, label in labels.items()
        }
    )


def draw(
    split: Split, rng: np.random.Generator, games: int, each: int, one_per_game: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Draws the indices of `games` games, int[G], and `each` move numbers in each, int32[G, K].

    Every usable position of the split is equally likely. With `one_per_game`, every game is equally
    likely instead, and gives only its `chosen` position.
    """
    if one_per_game:
        chosen = rng.integers(len(split), size=games)
        return chosen, split.chosen[chosen, None].repeat(each, axis=1)
    chosen = rng.choice(len(split), games, p=split.usable / split.usable.sum())
    # The draws are stratified over the game, since neighbouring positions are highly correlated.
    shares = (np.arange(each) + rng.random((games, each))) / each
    return chosen, split.usable_moves(chosen, (shares * split.usable[chosen, None]).astype(int))


def cover(counts: np.ndarray, each: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cuts games of so many positions into R rows of `each`, every row spread over its game.

    Returns the rows' games, int[R], their places in them, int[R, K], and which of those are real,
    bool[R, K]. The real ones are every position once, and the rest repeat a game's last.
    """
    rows = -(-counts // each)
    games = np.repeat(np.arange(len(counts)), rows)
    firsts = np.arange(len(games)) - (np.cumsum(rows) - rows)[games]
    places = firsts[:, None] + rows[games, None] * np.arange(each)
    return games, np.minimum(places, counts[games, None] - 1), places < counts[games, None]


def gather(split: Split | Sequence[Game], chosen: np.ndarray, moves: np.ndarray) -> Sample:
    """Reads the games `chosen`, int[G], and their targets at `moves`, int32[G, K]."""
    games = [split[index] for index in chosen]
    scripts, size, each = Scripts.of(games), games[0].size, moves.shape[1]
    results = np.array([[game.result] * each for game in games], np.float32)
    values, later_values = np.full_like(results, np.nan), results.copy()
    actions = np.take_along_axis(scripts.actions, moves, axis=1)
    policies = np.eye(size**2 + 1, dtype=np.float16)[actions]
    areas = np.zeros((*moves.shape, 2, size), np.uint32)
    for index, game in enumerate(games):
        if game.policies is not None:
            policies[index] = game.policies[moves[index]]
        if game.area is not None:
            areas[index] = game.area
        if game.values is not None and not np.isnan(game.values[0]):
            values[index] = game.values[moves[index]]
            later_values[index] = _later_values(game.values, game.result)[moves[index]]
    has_area = np.array([[game.area is not None] * each for game in games])
    ahead = moves[..., None] + np.arange(1, MOST_MOVES_AHEAD)
    later = np.take_along_axis(scripts.actions[:, None], ahead % scripts.actions.shape[1], axis=2)
    later[ahead >= np.array([len(game.actions) for game in games])[:, None, None]] = -1
    labels = _labels(games, moves)
    targets = Targets(
        actions, later, policies, results, has_area, areas, values, later_values, labels
    )
    return Sample(scripts, moves, targets)


def _later_values(values: np.ndarray, result: float) -> np.ndarray:
    decay, backwards = SEARCH_VALUE_DECAY, values[::-1].astype(np.float32)
    return scipy.signal.lfilter([1 - decay], [1, -decay], backwards, zi=[decay * result])[0][::-1]


def _labels(games: list[Game], moves: np.ndarray) -> Labels | None:
    found = [
        game.labels[np.searchsorted(game.labels["move"], some)]
        for game, some in zip(games, moves, strict=True)
        if game.labels is not None
    ]
    if not found:
        return None
    rows = np.stack(found)
    return Labels(*(rows[name] for name in ("policy", "value", "score", "ownership")))
