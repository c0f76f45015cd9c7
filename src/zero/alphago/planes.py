"""The input of the 2016 AlphaGo's networks (Silver et al. 2016, Extended Data Table 2)."""

import jax.numpy as jnp
from jax import Array

from zero.alphago import chains
from zero.go import bitboard, ladders, liberties
from zero.go import position as rules
from zero.go.position import BLACK, Position

SENSIBLE = 46  # The plane of legal moves that fill no eye.
POLICY_PLANES = 48  # The value network also reads the 49th.


def ladder_moves(position: Position) -> Array:
    """The moves that capture in a ladder, and those that escape one. bool[2, size, size]."""
    own, other = rules.mover_first(position.boards[0], position.to_play)
    has_two = bitboard.pack(liberties.count(position.boards[0]) == 2)
    targets = own & position.atari | other & has_two
    board = ladders.Board(own, other, position.atari, position.ko, targets)
    found = ladders.read(board, kos_save=False)
    return bitboard.unpack(jnp.stack([found.captures, found.escapes]))


def input_planes(position: Position) -> Array:
    """float32[size, size, 49], as the side to move sees the position."""
    size = position.size
    boards = rules.mover_first(position.boards, position.to_play)
    own, other = bitboard.unpack(boards[0]).reshape(2, -1)
    # For how many boards each stone has stood. The history is as long as the planes can count.
    age = bitboard.unpack(jnp.bitwise_and.accumulate(boards)).sum(axis=(0, 1)).ravel()
    after = chains.after_each_move(position)
    ones = jnp.ones_like(own)
    planes = [
        own,
        other,
        ~(own | other),
        ones,
        *_one_to_eight(age),
        *_one_to_eight(chains.at_each_point(position.boards[0])[1]),
        *_one_to_eight(after.captured),
        *_one_to_eight(after.stones * (after.liberties == 1)),
        *_one_to_eight(after.liberties),
        *ladder_moves(position).reshape(2, -1),
        bitboard.unpack(chains.sensible_points(position)).ravel(),
        ~ones,
        ones & (position.to_play == BLACK),
    ]
    return jnp.stack(planes, axis=-1, dtype=jnp.float32).reshape(size, size, -1)


def _one_to_eight(counts: Array) -> list[Array]:
    """The last plane is for 8 or more, and 0 is in none."""
    return [jnp.minimum(counts, 8) == count for count in range(1, 9)]
