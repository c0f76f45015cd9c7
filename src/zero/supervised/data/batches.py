"""A run's or a data set's positions as NumPy batches, for a learner that isn't Zero's."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from zero.errors import ZeroError
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.network import Network
from zero.runtime.run_directory import RunDirectory
from zero.runtime.trees import take
from zero.supervised.data import exporting, sampling, stored
from zero.supervised.data.game import Game
from zero.supervised.data.sampling import Targets

_EACH = 8  # positions from one replay of a game
_REPLAYED_AT_ONCE = 256  # games


class Batch(NamedTuple):
    """B positions, for the side to move. What a game doesn't tell is NaN."""

    inputs: Any  # a tuple: the planes, float32[B, size, size, C], and any global features
    legal: Any  # bool[B, actions]
    action: Any  # int32[B]: the move that was played
    policy: Any  # float32[B, actions]: a teacher's, a search's, or else that move alone
    value: Any  # float32[B]: a teacher's or a search's
    result: Any  # float32[B]: 1 for a win, 0 for a draw and -1 for a loss
    ownership: Any  # float32[B, size, size]: a teacher's, or the final areas
    score: Any  # float32[B]: a teacher's lead in points, or the final one


def batches_of(
    source: str | os.PathLike[str],
    network: Network,
    batch_size: int,
    size: int | None,
    held_out: bool,
    seed: int,
) -> Iterator[Batch]:
    """As `zero.read_batches`. A mistake is raised at once, and not by the first `next`."""
    if batch_size < 1:
        raise ZeroError(f"batch_size must be at least 1, not {batch_size}")
    games: stored.Split | list[Game]
    if exporting.has_games(run := RunDirectory(source)):
        if held_out:
            raise ZeroError(f"the run in {source} holds out no games")
        found = [game for game in exporting.games_of(run) if isinstance(game, Game)]
        games = [game for game in found if game.size == (size or found[0].size)]
        if found and not games:
            raise ZeroError(f"the run in {source} has no {size}x{size} games")
        counts = np.array([len(game.actions) for game in games], int)
    else:
        games = stored.Split(source, size or stored.read_summary(source).commonest_size, held_out)
        counts = games.usable
    return _in_batches(_shuffled(games, counts, network, seed), batch_size)


def _shuffled(
    games: stored.Split | Sequence[Game], counts: np.ndarray, network: Network, seed: int
) -> Iterator[Batch]:
    chosen, moves, is_real = sampling.cover(counts, _EACH)
    if isinstance(games, stored.Split):
        moves = games.usable_moves(chosen, moves)
    chance = np.random.default_rng(seed)
    order = chance.permutation(len(chosen))
    for first in range(0, len(order), _REPLAYED_AT_ONCE):
        rows = order[first : first + _REPLAYED_AT_ONCE]
        padded = np.resize(rows, _REPLAYED_AT_ONCE)  # So that one compilation serves them all.
        sample = sampling.gather(games, chosen[padded], moves[padded].astype(np.int32))
        found = jax.device_get(_as_batch(network, *sampling.replay(sample)))
        yield take(found, chance.permutation(np.flatnonzero(is_real[rows])))


@jax.jit
def _as_batch(network: Network, positions: Position, targets: Targets) -> Batch:
    example = jax.vmap(sampling.example_of)(positions, targets)
    sign = rules.mover_sign(positions)
    value = sign * targets.search_value if targets.labels is None else targets.labels.value
    return Batch(
        inputs=network.inputs(positions),
        legal=jax.vmap(rules.legal_actions)(positions),
        action=example.action,
        policy=example.policy,
        value=value.astype(jnp.float32),
        result=sign * targets.result,
        ownership=example.ownership,
        score=example.score,
    )


def _in_batches(parts: Iterator[Batch], batch_size: int) -> Iterator[Batch]:
    left = None
    for part in parts:
        left = (
            part if left is None else jax.tree.map(lambda *both: np.concatenate(both), left, part)
        )
        while len(left.action) >= batch_size:
            yield take(left, slice(batch_size))
            left = take(left, slice(batch_size, None))
    if left is not None and len(left.action):
        yield left
