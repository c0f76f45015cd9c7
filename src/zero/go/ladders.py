"""Ladders, by reading them out.

The attacker may only play on the liberties of a chain that has at most two. The defender may only
extend it, or capture stones that touch it. Whoever has no such move has lost. The defender starts
if the chain is in atari, and the attacker if it has two liberties.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap

from zero.go import bitboard
from zero.go import position as rules
from zero.go.position import BLACK, WHITE, Position

_DEEPEST = 8  # moves for each line of the board: twice a ladder from corner to corner
_MOST_MOVES = 1000  # Past this or that, as in a fight over several kos, the chain gets away.
_BOARDS_A_READER, _FEWEST_READERS = 8, 8


class Board(NamedTuple):
    """Each is uint32[size]."""

    own: Array  # the mover's stones
    other: Array
    atari: Array
    ko: Array
    targets: Array  # the chains to read, each with one or two liberties


class Ladders(NamedTuple):
    """Each is uint32[size]."""

    caught: Array  # the targets that can't get away
    captures: Array  # the mover's moves that catch one of the other side's targets
    escapes: Array  # its moves that save one of its own


class _Node(NamedTuple):
    """A position on the way down a ladder. Each is uint32[size]."""

    defenders: Array
    attackers: Array
    atari: Array
    ko: Array
    untried: Array


class _Reader(NamedTuple):
    """A depth-first search of one board's targets, one after another. D is the greatest depth."""

    board: Array  # its place in the batch
    unread: Array  # uint32[size]: the targets after this one
    found: Array  # uint32[3, size]: the `Ladders` of the targets before this one
    chain: Array  # uint32[size]
    is_own: Array
    defends_first: Array
    path: Array  # uint32[D, 5, size]: a `_Node` at each depth
    has_untried: Array  # bool[D]
    depth: Array
    moves: Array  # tried for this chain
    first_move: Array  # uint32[size]: the one that is being read
    wins: Array  # uint32[size]: the first moves that have won

    @property
    def is_between_chains(self) -> Array:
        return (self.depth == 0) & ~self.has_untried[..., 0]

    @property
    def is_idle(self) -> Array:
        return self.is_between_chains & jnp.all(self.unread == 0, axis=-1)


def read(board: Board, *, kos_save: bool) -> Ladders:
    """With `kos_save`, a chain gets away once a ko would decide it, as KataGo has it."""
    return Ladders(*_batched(kos_save)(jnp.stack(board)))


@functools.cache
def _batched(kos_save: bool) -> Callable[[Array], Array]:
    """Under `vmap`, all the boards share one queue."""

    @custom_vmap
    def read_all(boards: Array) -> Array:
        found = _read(boards.reshape(-1, *boards.shape[-2:]), kos_save)
        return found.reshape(*boards.shape[:-2], *found.shape[1:])

    read_all.def_vmap(lambda batch_size, is_batched, boards: (read_all(boards), True))
    return read_all


@jax.named_scope("ladders")
def _read(boards: Array, kos_save: bool) -> Array:
    """uint32[B, 5, size] to uint32[B, 3, size].

    A few boards take far longer than the rest, so they wait in a queue for a few readers.
    """
    count, size = len(boards), boards.shape[-1]
    has_targets = jnp.any(boards[:, -1] != 0, axis=1)
    queue, length = jnp.flatnonzero(has_targets, size=count), jnp.sum(has_targets)

    def turn(carry: tuple[_Reader, Array, Array]) -> tuple[_Reader, Array, Array]:
        readers, taken, found = carry
        places = taken + jnp.cumsum(readers.is_idle) - 1
        is_given = readers.is_idle & (places < length)
        board = jnp.where(is_given, queue.at[places].get(mode="clip"), readers.board)
        given = Board(*boards.at[board].get(mode="clip").swapaxes(0, 1))
        readers = readers._replace(
            board=board,
            unread=jnp.where(is_given[:, None], given.targets, readers.unread),
            found=jnp.where(is_given[:, None, None], 0, readers.found),
        )
        readers = jax.vmap(functools.partial(_step, kos_save))(readers, given)
        return readers, taken + jnp.sum(is_given), found.at[board].set(readers.found, mode="drop")

    readers = min(count, max(_FEWEST_READERS, count // _BOARDS_A_READER))
    idle = jax.vmap(lambda: _idle(size, no_board=count), axis_size=readers)()
    return jax.lax.while_loop(
        lambda carry: (carry[1] < length) | ~carry[0].is_idle.all(),
        turn,
        (idle, jnp.int32(0), jnp.zeros((count, 3, size), jnp.uint32)),
    )[2]


def _idle(size: int, no_board: int) -> _Reader:
    def sets(*shape: int) -> Array:
        return jnp.zeros((*shape, size), jnp.uint32)

    depth, no, zero = _DEEPEST * size, jnp.bool(False), jnp.int32(0)
    path, has_untried = sets(depth, 5), jnp.zeros(depth, bool)
    board, nothing = jnp.int32(no_board), sets()
    return _Reader(
        board, nothing, sets(3), nothing, no, no, path, has_untried, zero, zero, nothing, nothing
    )


def _step(kos_save: bool, reader: _Reader, board: Board) -> _Reader:
    """Tries one move. Between chains it plays none, and sets up the next chain's root instead."""
    begins, depth = reader.is_between_chains, reader.depth

    def at_root(then: Array | int, otherwise: Array) -> Array:
        return jnp.where(begins, then, otherwise)

    seed = at_root(bitboard.first(reader.unread), reader.chain)
    is_own = jnp.any(seed & board.own != 0)
    defends_first = jnp.any(seed & board.atari != 0)
    sides = jnp.where(is_own, jnp.stack(board[:2]), jnp.stack(board[1::-1]))
    root = jnp.stack([*sides, board.atari, board.ko, jnp.zeros_like(seed)])
    node = _Node(*at_root(root, reader.path[depth]))
    move = _likelier(node)

    reached = at_root(0, depth + 1)
    is_defending = defends_first == (reached % 2 == 0)  # at the node that the move reaches
    after = rules.put(_position(node, is_defending=~is_defending), move)
    ko = at_root(board.ko, after.ko)
    if kos_save:  # A ko that stands at the defender's first turn is simply ignored.
        ko = jnp.where(is_defending & (reached < 2), 0, ko)
    defenders, attackers = after.boards[0]
    child = _Node(defenders, attackers, after.atari, ko, untried=jnp.zeros_like(ko))
    chain, replies, wins_at_once = _replies(child, seed, is_defending, kos_save)
    is_spent = (reached + 3 >= len(reader.path)) | (at_root(0, reader.moves) > _MOST_MOVES)
    replies = jnp.where(is_spent & ~is_defending, 0, replies)

    # Once a line is decided, its loser goes back to the last place where it had another move.
    depths, others = jnp.arange(len(reader.path)), node.untried & ~move
    has_untried = jnp.where(depths == depth, jnp.any(others != 0), reader.has_untried)
    has_untried = jnp.where(depths == reached, jnp.any(replies != 0), has_untried)
    is_decided = ~begins & (wins_at_once | jnp.all(replies == 0))
    loser = jnp.where(wins_at_once, depth, reached) % 2
    back = jnp.max(depths, where=has_untried & (depths <= depth) & (depths % 2 == loser), initial=0)
    first_move = jnp.where(depth == 0, move, reader.first_move)
    has_won = is_decided & (back == 0) & (loser == 1)
    path = reader.path.at[depth, -1].set(others)
    reader = reader._replace(
        unread=reader.unread & ~at_root(chain, jnp.zeros_like(chain)),
        chain=at_root(chain, reader.chain),
        is_own=is_own,
        defends_first=defends_first,
        path=path.at[reached].set(jnp.stack(child._replace(untried=replies))),
        has_untried=has_untried,
        depth=jnp.where(is_decided, back, reached),
        moves=at_root(0, reader.moves + 1),
        first_move=first_move,
        wins=at_root(0, reader.wins | jnp.where(has_won, first_move, 0)),
    )
    return reader._replace(
        found=reader.found | jnp.where(reader.is_between_chains, _sum_up(reader), 0)
    )


def _position(node: _Node, is_defending: Array) -> Position:
    """The defender has Black."""
    stones = jnp.stack([node.defenders, node.attackers])[None]
    to_play, zero = jnp.where(is_defending, BLACK, WHITE), jnp.int32(0)
    return Position(stones, node.atari, node.ko, to_play, jnp.float32(0), zero, zero)


def _replies(
    node: _Node, seed: Array, is_defending: Array, kos_save: bool
) -> tuple[Array, Array, Array]:
    """The chain, the moves of the side to move, and whether that side has won already."""
    empty = bitboard.complement(node.defenders | node.attackers)
    chain = bitboard.flood(seed & node.defenders, node.defenders)
    liberties = bitboard.adjacent(chain, empty)
    count, legal = bitboard.count(liberties), rules.legal_points(_position(node, is_defending))
    weak = jnp.where(is_defending, bitboard.adjacent(chain, node.attackers & node.atari), 0)
    defences = liberties | bitboard.adjacent(bitboard.flood(weak, node.attackers), empty)

    # The attacker must take a liberty from which the chain would reach three more.
    up, down, left, right = bitboard.shifts(empty & ~liberties)
    roomy = liberties & (up & down & (left | right) | left & right & (up | down))
    attacks = jnp.select(
        [(count > 2) | (bitboard.count(roomy) > 1), jnp.any(roomy != 0)],
        [jnp.zeros_like(roomy), roomy],
        liberties,
    )
    moves = jnp.where(is_defending, defences, attacks) & legal
    is_taken = (count == 1) & (kos_save | jnp.any(moves != 0))
    return chain, moves, jnp.where(is_defending, kos_save & jnp.any(node.ko != 0), is_taken)


def _likelier(node: _Node) -> Array:
    """Of the first two moves, the one with more room. A wrong atari can take long to refute."""
    empty = bitboard.complement(node.defenders | node.attackers)
    first = bitboard.first(node.untried)
    second = bitboard.first(node.untried & ~first)
    room = [bitboard.count(bitboard.adjacent(move, empty)) for move in (first, second)]
    return jnp.where(room[1] > room[0], second, first)


def _sum_up(reader: _Reader) -> Array:
    """The `Ladders` of the chain that has just been read, uint32[3, size]."""
    is_caught = jnp.any(reader.wins != 0) != reader.defends_first
    captures = ~reader.is_own & ~reader.defends_first
    escapes = reader.is_own & reader.defends_first
    sets = jnp.stack([reader.chain, reader.wins, reader.wins])
    return jnp.where(jnp.stack([is_caught, captures, escapes])[:, None], sets, 0)
