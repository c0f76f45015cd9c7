"""The 2016 AlphaGo's rollout and tree policies: linear softmaxes over local features.

They are the paper's Extended Data Table 4. A pattern's weight is found by a hash that its rotations
and reflections share. B is the batch.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.alphago import chains
from zero.go import bitboard, liberties
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.prediction import Prediction

CONTENTS, LAST, CAPTURED, RESCUES, BEFORE_LAST, SELF_ATARI = range(6)  # The planes.
_EDGE = 7  # Of CONTENTS, which is 0 if empty, a friend's liberties up to 3, or 3 + an enemy's.
_TABLE_BITS = 18
_FARTHEST = 17

_Offsets = tuple[tuple[int, int], ...]
_AROUND = [(row, column) for row in range(-2, 3) for column in range(-2, 3)]
_DIAMOND = tuple(point for point in _AROUND if 0 < abs(point[0]) + abs(point[1]) <= 2)
_SQUARE = tuple(point for point in _DIAMOND if max(map(abs, point)) == 1)


def pattern_planes(position: Position, for_tree: bool) -> Array:
    """int32[size, size, planes], for the side to move."""
    boards = rules.mover_first(position.boards[:3], position.to_play)
    (own, other), empty = boards[0], bitboard.complement(bitboard.union(boards[0]))
    counted = jnp.minimum(liberties.count(position.boards[0]), 3).astype(jnp.int32)
    contents = counted + 3 * bitboard.unpack(other)

    def stones(count: int) -> Array:
        return bitboard.pack(contents == count)

    # A rescue captures a neighbour, or else extends to two empty points or to a safe friend.
    endangered = own & position.atari
    capturable = bitboard.flood(bitboard.adjacent(endangered, other & position.atari), other)
    up, down, left, right = bitboard.shifts(empty)
    has_room = up & down | left & right | (up | down) & (left | right)
    has_room |= bitboard.adjacent(stones(3), empty)
    rescues = bitboard.adjacent(capturable, empty) | bitboard.adjacent(endangered, empty & has_room)
    # Setup stones appear all at once, and are no move.
    last = jnp.where(position.moves > 0, other & ~boards[1, 1], 0)
    sets = [last, boards[1, 0] & ~own, rescues]
    if for_tree:
        before_last = jnp.where(position.moves > 1, boards[1, 0] & ~boards[2, 0], 0)
        is_self_atari = chains.after_each_move(position).liberties == 1
        sets += [before_last, bitboard.pack(is_self_atari.reshape(contents.shape))]
    return jnp.stack([contents, *map(bitboard.unpack, sets)], axis=-1)


class PatternPolicy(nn.Module):
    """p_pi(a | s), or with `for_tree` the richer p_tau."""

    for_tree: bool

    @nn.compact
    def __call__(self, planes: Array, train: bool) -> Prediction:
        def weights(name: str, count: int = 2**_TABLE_BITS) -> Array:
            return self.param(name, nn.initializers.zeros, (count,))

        planes, size = planes.astype(jnp.int32), planes.shape[1]
        contents, captured = planes[..., CONTENTS], planes[..., CAPTURED]
        logits = weights("square")[square_patterns(contents)]
        logits += weights("rescue", 1) * planes[..., RESCUES]
        around = _around(captured, _DIAMOND, edge=0)
        shape = sum(is_captured << bit for bit, is_captured in enumerate(around))
        logits += captured * weights("nakade", 2 ** len(_DIAMOND))[shape]

        # Only the 12 points around the last move can respond to it. Each has a weight for its
        # place, which stands for the paper's "response" and "neighbour", and one for the pattern.
        last, has_last = _where(planes[..., LAST])
        responses = weights("place", len(_DIAMOND))
        responses += weights("response")[_response_patterns(contents, last)]
        logits += has_last * jax.vmap(_spread, (0, 0, None))(responses, last, size)

        if self.for_tree:
            logits += weights("diamond")[_index(_hashes(_around(contents, _DIAMOND), _DIAMOND))]
            logits += weights("self_atari", 1) * planes[..., SELF_ATARI]
            for name, plane in [("last", LAST), ("before_last", BEFORE_LAST)]:
                point, exists = _where(planes[..., plane])
                steps = jnp.abs(jnp.indices((size, size)) - point[..., None, None]).sum(axis=1)
                logits += exists * weights(name, _FARTHEST)[jnp.clip(steps, 1, _FARTHEST) - 1]
        return moves_alone(logits.reshape(len(logits), -1))


def moves_alone(point_logits: Array) -> Prediction:
    """The prediction of a network that has only logits for the points, [B, size * size]."""
    lowest = jax.lax.stop_gradient(point_logits.min(axis=1))
    return Prediction(jnp.column_stack([point_logits, lowest - 10]), jnp.zeros(len(lowest)))


def square_patterns(contents: Array) -> Array:
    """The place in a table of the 3x3 pattern at each point, [B, size, size]."""
    return _index(_hashes(_around(contents, _SQUARE), _SQUARE))


def _around(grids: Array, offsets: _Offsets, edge: int = _EDGE) -> list[Array]:
    """What lies at each offset from every point."""
    size, padded = grids.shape[1], _padded(grids, edge)
    return [padded[:, 2 + r : 2 + r + size, 2 + c : 2 + c + size] for r, c in offsets]


def _padded(grids: Array, edge: int = _EDGE) -> Array:
    return jnp.pad(grids, [(0, 0), (2, 2), (2, 2)], constant_values=edge)


def _where(marks: Array) -> tuple[Array, Array]:
    """The row and column, [B, 2], of the one mark in each grid, and whether it has one."""
    point = jnp.sum(marks[:, None] * jnp.indices(marks.shape[1:]), axis=(2, 3))
    return point, marks.max(axis=(1, 2), keepdims=True)


@functools.cache
def _keys(offsets: _Offsets) -> np.ndarray:
    """What a point's contents are multiplied by, under each symmetry: uint32[8, offsets].

    Stored weights depend on these numbers.
    """
    keys = np.array([pow(0x5DEECE6D, 1 + n, 2**32) for n in range(25)], np.uint32).reshape(5, 5)
    views = [np.rot90(side, turns) for side in (keys, keys.T) for turns in range(4)]
    return np.array([[view[2 + r, 2 + c] for r, c in offsets] for view in views])


def _hashes(cells: list[Array], offsets: _Offsets) -> Array:
    """A pattern's hash under each symmetry, uint32[8, B, size, size]."""
    cells, keys = [cell.astype(jnp.uint32) for cell in cells], _keys(offsets).T
    return functools.reduce(jnp.add, map(jnp.multiply, cells, keys[..., None, None, None]))


def _index(hashes: Array) -> Array:
    least = hashes.min(axis=0)
    return (least ^ least >> 15) * jnp.uint32(0x9E3779B1) >> 32 - _TABLE_BITS


def _response_patterns(contents: Array, last: Array) -> Array:
    """The diamond at the last move, with each point in turn marked as the reply: [B, 12]."""
    offsets = (*_DIAMOND, (0, 0))
    rows, columns = jnp.moveaxis(2 + last[:, None] + np.array(offsets), -1, 0)
    cells = _padded(contents)[jnp.arange(len(last))[:, None], rows, columns]
    # A hash is a sum, so a mark adds to that of the plain diamond.
    keys = _keys(offsets)
    plain = jnp.sum(keys[:, None] * cells.astype(jnp.uint32), axis=-1, keepdims=True)
    return _index(plain + (_EDGE + 1) * keys[:, None, :-1])


def _spread(values: Array, centre: Array, size: int) -> Array:
    """Lays a value for each point of the diamond on a board, [size, size]."""
    rows, columns = (2 + centre + np.array(_DIAMOND)).T
    return jnp.zeros((size + 4, size + 4)).at[rows, columns].set(values)[2:-2, 2:-2]
