"""The rules of play, as pure functions of one position. Callers `vmap` them.

A `Position` is what a search node carries, so it holds no more of the past than the network
reads. On its own it knows simple ko; `game.py` adds superko for moves that are really played.
"""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import bitboard
from zero.limits import HISTORY

BLACK, WHITE = 0, 1


class Position(struct.PyTreeNode):
    boards: Array  # uint32[HISTORY, 2, size]: Black's and White's stones, newest board first
    atari: Array  # uint32[size]: stones whose chain has one liberty
    ko: Array  # uint32[size]: points where a stone would repeat a board
    to_play: Array  # int32[]: BLACK or WHITE
    komi: Array  # float32[]
    moves: Array  # int32[]: moves so far, passes included
    passes: Array  # int32[]: passes since the last stone

    @property
    def size(self) -> int:
        return self.atari.shape[-1]


def max_moves(size: int) -> int:
    return 2 * size * size


def set_up(stones: Array, to_play: Array, komi: Array, atari: Array | None = None) -> Position:
    """A position with no past. `stones` is uint32[2, size].

    A caller that knows the stones in `atari` saves compiling the loops that find them.
    """
    return Position(
        boards=jnp.zeros((HISTORY, *stones.shape), jnp.uint32).at[0].set(stones),
        atari=find_atari(stones) if atari is None else atari,
        ko=jnp.zeros_like(stones[BLACK]),
        to_play=to_play,
        komi=komi,
        moves=jnp.int32(0),
        passes=jnp.int32(0),
    )


def is_terminal(position: Position) -> Array:
    return (position.passes >= 2) | (position.moves >= max_moves(position.size))


def mover_first(by_colour: Array, to_play: Array) -> Array:
    """Reorders [..., 2, n] from (Black, White) to (mover, opponent), or back."""
    return jnp.where(to_play == BLACK, by_colour, by_colour[..., ::-1, :])


def mover_sign(position: Position) -> Array:
    """Turns a value for Black into one for the side to move, or back."""
    return jnp.where(position.to_play == BLACK, 1.0, -1.0)


def paper_planes(position: Position, history: int = HISTORY) -> Array:
    """AlphaGo Zero's input, bool[size, size, 2 * history + 1]."""
    stones = mover_first(position.boards[:history], position.to_play).reshape(-1, position.size)
    nothing = jnp.zeros_like(stones[:1])
    colour = jnp.where(position.to_play == BLACK, bitboard.complement(nothing), nothing)
    return bitboard.unpack_planes(jnp.concatenate([stones, colour]))


def playable_points(position: Position) -> Array:
    """Empty points where the mover's stone would have a liberty, uint32[size]. Ignores ko."""
    own, other = mover_first(position.boards[0], position.to_play)
    empty = bitboard.complement(own | other)
    # A stone has a liberty if it touches an empty point, joins a chain not in atari, or captures.
    return bitboard.adjacent(empty | own & ~position.atari | other & position.atari, empty)


def legal_points(position: Position) -> Array:
    return playable_points(position) & ~position.ko


def legal_actions(position: Position) -> Array:
    """bool[size * size + 1]. Passing is always legal."""
    return jnp.append(bitboard.unpack(legal_points(position)).ravel(), True)


def place(position: Position, stone: Array) -> tuple[Array, Array]:
    """The mover's and the opponent's stones once `stone` is played and has made its captures."""
    own, other = mover_first(position.boards[0], position.to_play)
    captured = bitboard.flood(bitboard.adjacent(stone, other & position.atari), other)
    return own | stone, other & ~captured


def play(position: Position, action: Array) -> Position:
    """The next position. An action that can't put a stone on the board passes."""
    with jax.named_scope("rules"):
        return put(position, bitboard.single(action, position.size) & playable_points(position))


def put(position: Position, stone: Array) -> Position:
    """The next position. `stone`, uint32[size], is one playable point, or is empty for a pass."""
    own, other = place(position, stone)
    captured = bitboard.union(position.boards[0]) & ~(own | other)
    atari = _update_atari(position.atari, own, other, stone, captured)
    board = mover_first(jnp.stack([own, other]), position.to_play)
    return position.replace(
        boards=jnp.concatenate([board[None], position.boards[:-1]]),
        atari=atari,
        ko=ko_after(stone, own, atari, captured),
        to_play=1 - position.to_play,
        moves=position.moves + 1,
        passes=jnp.where(jnp.any(stone != 0), 0, position.passes + 1),
    )


def ko_after(stone: Array, own: Array, atari: Array, captured: Array) -> Array:
    """The point where a retake would repeat the board, if any. Each is uint32[size]."""
    # That takes one lone stone, which captured one stone and stands in atari.
    is_ko = (
        (bitboard.count(captured) == 1)
        & jnp.any(stone & atari != 0)
        & jnp.all(bitboard.adjacent(stone, own) == 0)
    )
    return jnp.where(is_ko, captured, 0)


def _update_atari(atari: Array, own: Array, other: Array, stone: Array, captured: Array) -> Array:
    """Recounts only the chains that touch the new stone or the stones that it captured."""
    empty = bitboard.complement(own | other)
    rescuers = bitboard.adjacent(captured, own & atari)
    seeds = jnp.stack([rescuers, stone, *(side & other for side in bitboard.shifts(stone))])
    flooded = bitboard.flood(seeds, jnp.stack([own, own, other, other, other, other]))
    rescued, chains = flooded[0], flooded[1:]  # [size], [5, size]
    liberties = bitboard.count(bitboard.adjacent(chains, empty))
    in_atari = bitboard.union(jnp.where(liberties[:, None] == 1, chains, 0))
    return atari & ~(captured | rescued | chains[0]) | in_atari


def find_atari(stones: Array) -> Array:
    """The stones in atari among uint32[2, size], found by counting every chain."""
    occupied = bitboard.union(stones)
    empty = bitboard.complement(occupied)

    def count_next_chain(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        uncounted, atari = carry
        chain = bitboard.union(bitboard.flood(bitboard.first(uncounted) & stones, stones))
        liberties = bitboard.count(bitboard.adjacent(chain, empty))
        return uncounted & ~chain, atari | jnp.where(liberties == 1, chain, 0)

    start = (occupied, jnp.zeros_like(occupied))
    return jax.lax.while_loop(lambda carry: jnp.any(carry[0] != 0), count_next_chain, start)[1]
