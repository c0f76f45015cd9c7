"""Ladders, by reading them out.

The attacker may only play on the liberties of a chain that has at most two. The defender may only
extend it, or capture stones that touch it. Whoever has no such move has lost.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.alphago import chains
from zero.go import bitboard
from zero.go import position as rules
from zero.go.position import Position

_DEEPEST = 8  # moves for each line of the board: twice a ladder from corner to corner
_MOST_STEPS = 1000  # Past this or that, as in a fight over several kos, the chain gets away.
_POSITIONS_A_READER = 4


class _Reader(NamedTuple):
    """A depth-first search for one chain. D is the greatest depth."""

    game: Array  # the position's place in the batch
    target: Array  # uint32[size]: a stone of the chain
    is_mine: Array  # whether it is the first mover's
    path: Position  # [D]
    untried: Array  # uint32[D, size]
    depth: Array
    steps: Array
    first_move: Array  # uint32[size]: the one that is being read
    wins: Array  # uint32[size]: first moves that win

    @property
    def is_done(self) -> Array:
        return (self.depth == 0) & jnp.all(self.untried[..., 0, :] == 0, axis=-1)


@jax.named_scope("ladders")
def read(positions: Position) -> Array:
    """For B positions, the moves that capture in a ladder and those that escape one.

    bool[B, 2, size, size]. A few chains take far longer to read than the rest, so the batch's
    chains wait in one queue for a few readers.
    """
    games, size = len(positions.moves), positions.size
    positions = positions.replace(boards=positions.boards[:, :1])
    is_target = jax.vmap(_targets)(positions).ravel()
    queue, length = jnp.flatnonzero(is_target, size=len(is_target)), jnp.sum(is_target)

    def turn(carry: tuple[_Reader, Array, Array]) -> tuple[_Reader, Array, Array]:
        readers, taken, found = carry
        places = taken + jnp.cumsum(readers.is_done) - 1
        is_given = readers.is_done & (places < length)
        game, point = jnp.divmod(queue.at[places].get(mode="clip"), size * size)
        given = jax.tree.map(lambda field: field[game], positions)
        readers = jax.vmap(_step)(jax.vmap(_begin_if)(is_given, readers, given, game, point))
        won = found.at[readers.game, readers.is_mine.astype(int)].max(bitboard.unpack(readers.wins))
        return readers, taken + jnp.sum(is_given), won

    one = jax.tree.map(lambda field: field[0], positions)
    idle = jax.vmap(lambda: _idle(one), axis_size=-(-games // _POSITIONS_A_READER))()
    return jax.lax.while_loop(
        lambda carry: (carry[1] < length) | ~carry[0].is_done.all(),
        turn,
        (idle, jnp.int32(0), jnp.zeros((games, 2, size, size), bool)),
    )[2]


def _targets(position: Position) -> Array:
    """One stone of each chain: the mover's in atari, and the other side's with two liberties."""
    own, other = bitboard.unpack(rules.mover_first(position.boards[0], position.to_play))
    members, liberties = chains.at_each_point(position.boards[0])
    is_first = jnp.any(jax.vmap(bitboard.first)(members) & chains.points(position.size) != 0, -1)
    return is_first & (own.ravel() & (liberties == 1) | other.ravel() & (liberties == 2))


def _options(position: Position, target: Array, is_defending: Array) -> Array:
    own, other = rules.mover_first(position.boards[0], position.to_play)
    empty, defenders = bitboard.complement(own | other), jnp.where(is_defending, own, other)
    chain = bitboard.flood(target & defenders, defenders)
    liberties = bitboard.adjacent(chain, empty)
    # Only a defender finds stones of the other side beside the chain.
    capturable = bitboard.flood(bitboard.adjacent(chain, other & position.atari & ~chain), other)
    moves = (liberties | bitboard.adjacent(capturable, empty)) & rules.legal_points(position)
    return jnp.where(bitboard.count(liberties) <= 2, moves, 0)


def _likelier(position: Position, moves: Array) -> Array:
    """Of the first two moves, the one with more room. A wrong atari can take long to refute."""
    empty = bitboard.complement(bitboard.union(position.boards[0]))
    first = bitboard.first(moves)
    second = bitboard.first(moves & ~first)
    room = [bitboard.count(bitboard.adjacent(move, empty)) for move in (first, second)]
    return jnp.where(room[1] > room[0], second, first)


def _idle(like: Position) -> _Reader:
    depth, nothing, zero = _DEEPEST * like.size, jnp.zeros_like(like.ko), jnp.int32(0)
    path, untried = jax.vmap(lambda: (like, nothing), axis_size=depth)()
    return _Reader(zero, nothing, jnp.bool(False), path, untried, zero, zero, nothing, nothing)


def _begin_if(
    is_given: Array, reader: _Reader, position: Position, game: Array, point: Array
) -> _Reader:
    def choose(new: Array | int, old: Array) -> Array:
        return jnp.where(is_given, new, old)

    def at_root(path: Array, new: Array) -> Array:
        return path.at[0].set(choose(new, path[0]))

    target = bitboard.single(point, position.size)
    is_mine = jnp.any(target & position.boards[0, position.to_play] != 0)
    return reader._replace(
        game=choose(game, reader.game),
        target=choose(target, reader.target),
        is_mine=choose(is_mine, reader.is_mine),
        path=jax.tree.map(at_root, reader.path, position),
        untried=at_root(reader.untried, _options(position, target, is_mine)),
        steps=choose(0, reader.steps),
        wins=choose(0, reader.wins),
    )


def _step(reader: _Reader) -> _Reader:
    """Tries a move. With none left, the move before has won, and the one before that failed."""
    depth, untried = reader.depth, reader.untried[reader.depth]
    before = jax.tree.map(lambda path: path[depth], reader.path)
    move = _likelier(before, untried)
    has_move = jnp.any(move != 0)
    after = rules.put(before, move)
    is_defending = reader.is_mine == (depth % 2 == 1)
    is_spent = (depth + 4 >= len(reader.untried)) | (reader.steps > _MOST_STEPS)
    replies = jnp.where(is_spent & ~is_defending, 0, _options(after, reader.target, is_defending))
    return reader._replace(
        path=jax.tree.map(lambda path, new: path.at[depth + 1].set(new), reader.path, after),
        untried=reader.untried.at[depth].set(untried & ~move).at[depth + 1].set(replies),
        depth=jnp.where(has_move, depth + 1, jnp.maximum(depth - 2, 0)),
        steps=reader.steps + 1,
        first_move=jnp.where(depth == 0, move, reader.first_move),
        wins=reader.wins | jnp.where(~has_move & (depth == 1), reader.first_move, 0),
    )
