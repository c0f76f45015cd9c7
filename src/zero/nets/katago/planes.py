"""Version 7 of KataGo's input, for Zero's rules: area scoring, positional superko, no suicide."""

import functools

import jax
import jax.numpy as jnp
from jax import Array

from zero.go import bitboard, ladders, liberties, scoring
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.planes import komi_received

PLANES, GLOBALS = 22, 19
_MOVES_SHOWN = 5
_BOARDS_READ = 3  # for ladders: this one and the two before


def encode(position: Position) -> tuple[Array, Array]:
    """Planes [size, size, 22] and global features [19], for the side to move."""
    boards = rules.mover_first(position.boards[: _MOVES_SHOWN + 1], position.to_play)
    stones, is_shown = _last_moves(position, boards)
    counts = jax.vmap(liberties.count)(boards[:_BOARDS_READ])
    one, two, three = (bitboard.pack(counts == number) for number in (1, 2, 3))
    found = _ladders(position, boards, stones, one, two)
    before = jnp.where(is_shown[0], found.caught[1], found.caught[0])
    two_before = jnp.where(is_shown[1], found.caught[2], before)
    nothing = jnp.zeros_like(position.ko)
    planes = [
        bitboard.complement(nothing),
        *boards[0],
        *(one[0], two[0], three[0]),
        position.ko,
        *(nothing, nothing),  # These two and the last two serve territory scoring.
        *stones,
        *(found.caught[0], before, two_before, found.captures[0]),
        *scoring.areas(boards[0]),
        *(nothing, nothing),
    ]
    passes = is_shown & jnp.all(stones == 0, axis=1)
    return bitboard.unpack_planes(jnp.stack(planes)), _globals(position, passes)


def _last_moves(position: Position, boards: Array) -> tuple[Array, Array]:
    """The stones of the last five moves, uint32[5, size], and which moves are shown, bool[5].

    History stops at setup stones, and at a move out of turn.
    """
    ago = jnp.arange(_MOVES_SHOWN)
    new = boards[:-1] & ~boards[1:]
    by_mover = (ago % 2 == 1)[:, None]
    in_turn, out_of_turn = (jnp.where(by_mover, new[:, i], new[:, 1 - i]) for i in (0, 1))
    is_move = (bitboard.count(in_turn) <= 1) & (bitboard.count(out_of_turn) == 0)
    # An engine plays on after a pass, to settle dead stones. KataGo then hides its history too.
    ignores_pass = jnp.all(in_turn[0] == 0) & (position.passes == 0)
    is_shown = (jnp.cumsum(~is_move) == 0) & (ago < position.moves) & ~ignores_pass
    return jnp.where(is_shown[:, None], in_turn, 0), is_shown


def _ladders(
    position: Position, boards: Array, stones: Array, one: Array, two: Array
) -> ladders.Ladders:
    """Of the last three boards, uint32[3, size]. `one` and `two` mark chains by their liberties."""
    kos = [position.ko]
    for ago in range(1, _BOARDS_READ):
        captured = bitboard.union(boards[ago + 1] & ~boards[ago])
        kos.append(rules.ko_after(stones[ago], boards[ago, 1 - ago % 2], one[ago], captured))
    own, other = boards[:_BOARDS_READ].swapaxes(0, 1)
    read = functools.partial(ladders.read, kos_save=True)
    return jax.vmap(read)(ladders.Board(own, other, one, jnp.stack(kos), targets=one | two))


def _globals(position: Position, passes: Array) -> Array:
    points = position.size**2
    komi = jnp.clip(komi_received(position), -points - 20, points + 20)
    # A triangular wave that rises through each komi at which the game can be drawn.
    parity = jnp.abs((komi - points - 0.5) % 2 - 1) - 0.5
    positional_superko, no_other_rule = [1.0, 0.5], [0.0] * 6
    ends_with_a_pass, no_button_or_odds = position.passes > 0, [0.0] * 3
    others = [komi / 20, *positional_superko, *no_other_rule, ends_with_a_pass, *no_button_or_odds]
    return jnp.concatenate([passes, jnp.array([*others, parity], jnp.float32)])
