"""Replays a batch of G recorded games on the device. L is the longest that a game may be."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from zero.go import bitboard
from zero.go import position as rules
from zero.go.coordinates import vertex
from zero.go.game import breathing
from zero.go.position import Position
from zero.supervised.data.game import Game, Skipped

CHECKED_AT_ONCE = 256  # The batch is fixed, so that each board size compiles once.


class Scripts(struct.PyTreeNode):
    """The starting positions and moves of G games, padded to one length."""

    setup: Any  # bool[G, 2, size, size]
    to_play: Any  # int32[G]
    komi: Any  # float32[G]
    actions: Any  # int16[G, L], with passes after each game's end

    @classmethod
    def of(cls, games: Sequence[Game]) -> "Scripts":
        size = games[0].size
        actions = np.full((len(games), rules.max_moves(size)), size**2, np.int16)
        for row, game in zip(actions, games, strict=True):
            row[: len(game.actions)] = game.actions
        return cls(
            setup=np.stack([game.setup for game in games]),
            to_play=np.array([game.to_play for game in games], np.int32),
            komi=np.array([game.komi for game in games], np.float32),
            actions=actions,
        )

    def starts(self) -> Position:
        return jax.vmap(rules.set_up)(bitboard.pack(self.setup), self.to_play, self.komi)

    def action(self, move: Array) -> Array:
        return self.actions[:, move].astype(jnp.int32)


def positions_at(scripts: Scripts, chosen: Array) -> Position:
    """Returns K positions of each game, [G, K]: those after `chosen`, int32[G, K], moves."""
    games, count = jnp.arange(len(chosen)), chosen.shape[1]

    def step(move: Array, carry: tuple[Position, Position]) -> tuple[Position, Position]:
        now, kept = carry
        place = jnp.min(jnp.where(chosen == move, jnp.arange(count), count), axis=1)
        kept = jax.tree.map(lambda old, new: old.at[games, place].set(new, mode="drop"), kept, now)
        return jax.vmap(rules.play)(now, scripts.action(move)), kept

    starts = scripts.starts()
    buffer = jax.tree.map(lambda field: field[:, None].repeat(count, axis=1), starts)
    _, kept = jax.lax.fori_loop(0, chosen.max() + 1, step, (starts, buffer))
    first = jnp.argmax(chosen[:, :, None] == chosen[:, None, :], axis=2)  # for moves chosen twice
    return jax.tree.map(lambda field: field[games[:, None], first], kept)


def checked(games: Sequence[Game]) -> list[Game | Skipped]:
    """Replaces each illegal game by a `Skipped`. Takes at most CHECKED_AT_ONCE games of one size.

    Only simple ko is enforced, since the rules of people's games may allow other repeats.
    """
    padded = [*games, *[games[-1]] * (CHECKED_AT_ONCE - len(games))]
    longest = max(len(game.actions) for game in games)
    has_legal_setup, first_illegal = jax.device_get(
        _first_illegal_moves(Scripts.of(padded), longest)
    )
    verdicts: list[Game | Skipped] = []
    for game, is_setup_legal, move in zip(
        games, has_legal_setup, first_illegal.tolist(), strict=False
    ):
        if not is_setup_legal:
            verdicts.append(Skipped(game.name, "setup stones with no liberty"))
        elif move < longest:
            detail = f"move {move + 1}, at {vertex(int(game.actions[move]), game.size)}"
            verdicts.append(Skipped(game.name, "an illegal move", detail))
        else:
            verdicts.append(game)
    return verdicts


@jax.jit
def _first_illegal_moves(scripts: Scripts, moves: Array) -> tuple[Array, Array]:
    """Returns whether each setup is legal, bool[G], and each first illegal move, int32[G].

    A game with no illegal move among its first `moves` gets the number `moves`.
    """
    starts = scripts.starts()

    def is_illegal(position: Position, action: Array) -> Array:
        return jnp.any(bitboard.single(action, position.size) & ~rules.legal_points(position) != 0)

    def step(move: Array, carry: tuple[Position, Array]) -> tuple[Position, Array]:
        now, first_illegal = carry
        action = scripts.action(move)
        first_illegal = jnp.where(
            jax.vmap(is_illegal)(now, action), jnp.minimum(first_illegal, move), first_illegal
        )
        return jax.vmap(rules.play)(now, action), first_illegal

    stones, none = starts.boards[:, 0], jnp.full_like(starts.moves, moves)
    has_legal_setup = jnp.all(jax.vmap(breathing)(stones) == stones, axis=(1, 2))
    return has_legal_setup, jax.lax.fori_loop(0, moves, step, (starts, none))[1]
