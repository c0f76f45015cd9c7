"""One position as grids, for the side to move: what a network's own planes are made from."""

import jax.numpy as jnp
from jax import Array

from zero.errors import ZeroError
from zero.go import bitboard, liberties, scoring
from zero.go import position as rules
from zero.go.position import Position
from zero.limits import HISTORY


def stones(position: Position, moves_ago: int = 0) -> Array:
    """float32[size, size]: 1 for the mover's stones, -1 for the opponent's, and 0 elsewhere."""
    if not 0 <= moves_ago < HISTORY:
        raise ZeroError(f"moves_ago must be from 0 to {HISTORY - 1}, not {moves_ago}")
    return scoring.ownership(rules.mover_first(position.boards[moves_ago], position.to_play))


def liberty_counts(position: Position) -> Array:
    """int32[size, size]: the liberties of each stone's chain, up to 4, and 0 on empty points."""
    return liberties.count(position.boards[0]).astype(jnp.int32)


def legal_points(position: Position) -> Array:
    """bool[size, size]: where the mover may play."""
    return bitboard.unpack(rules.legal_points(position))
