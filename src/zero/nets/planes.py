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

    These are the planes, in order:

    - its own and the opponent's stones on each board, newest board first;
    - its own and the opponent's stones in atari;
    - the legal points;
    - with `liberties`, its own and the opponent's stones with two liberties, and with three;
    - whether a pass would end the game;
    - the komi that it receives, divided by the size;
    - ones, which show a padded convolution where the edge is.
    """
    if config.planes == "paper":
        return rules.paper_planes(position, config.history).astype(jnp.float32)
    size = position.size
    boards = rules.mover_first(position.boards[: config.history], position.to_play)
    sets = [
        boards.reshape(-1, size),
        boards[0] & position.atari,
        rules.legal_points(position)[None],
    ]
    if config.liberties:
        count = liberties.count(position.boards[0])
        sets += [boards[0] & bitboard.pack(count == number) for number in (2, 3)]
    everywhere = jnp.full((3, size), (1 << size) - 1, jnp.uint32)
    is_set = bitboard.unpack_planes(jnp.concatenate([*sets, everywhere]))
    uniform = jnp.array([position.passes > 0, komi_received(position) / size, 1.0], jnp.float32)
    values = jnp.concatenate([jnp.ones(is_set.shape[-1] - 3), uniform])
    return jnp.where(is_set, values, 0)
