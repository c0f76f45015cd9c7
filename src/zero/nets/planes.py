"""The default network's input. Every plane follows from the rules alone."""

import jax.numpy as jnp
from jax import Array

from zero.go import bitboard, liberties
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.config import NetworkConfig


def komi_received(position: Position) -> Array:
    """The points that the side to move adds to its area. They are negative for Black."""
    return -rules.mover_sign(position) * position.komi


def input_planes(position: Position, config: NetworkConfig) -> Array:
    """float32[size, size, planes], as the side to move sees the position.

    In order: its own and the opponent's stones on each board, newest first; its own and the
    opponent's stones in atari; legal points; with `liberties`, its own and the opponent's stones
    with two, and with three; whether a pass would end the game; the komi that it receives,
    divided by the size; and ones, which show a padded convolution the edge.
    """
    if config.planes == "paper":
        return rules.paper_planes(position, config.history).astype(jnp.float32)
    size = position.size
    boards = rules.mover_first(position.boards[: config.history], position.to_play)
    short_of_liberties = []
    if config.liberties:
        count = liberties.count(position.boards[0])[..., None]
        stones = bitboard.unpack_planes(boards[0])
        short_of_liberties = [stones & (count == 2), stones & (count == 3)]
    points = jnp.concatenate(
        [boards.reshape(-1, size), boards[0] & position.atari, rules.legal_points(position)[None]]
    )
    komi = komi_received(position) / size
    uniform = jnp.array([position.passes > 0, komi, 1.0], jnp.float32)
    return jnp.concatenate(
        [
            bitboard.unpack_planes(points),
            *short_of_liberties,
            jnp.broadcast_to(uniform, (size, size, 3)),
        ],
        axis=-1,
        dtype=jnp.float32,
    )
