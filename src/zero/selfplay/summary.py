"""What the host learns about the games that a round finished."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import bitboard
from zero.go.position import BLACK, is_terminal, max_moves, mover_sign, play
from zero.selfplay import resignation
from zero.selfplay.replay import Finished


class Tally(struct.PyTreeNode):
    """Sums over finished games, which add up across devices and rounds."""

    games: Array
    positions: Array
    black_wins: Array
    draws: Array
    opening_moves: Array  # those among a game's first size * size / 2 moves
    opening_passes: Array
    value_error: Array  # the squared error of the network that played the game
    evidence: resignation.Evidence | None

    def rates(self) -> dict[str, float]:
        return {
            "game_length": float(self.positions / self.games),
            "black_win_rate": float(self.black_wins / self.games),
            "draw_rate": float(self.draws / self.games),
            "early_pass_rate": float(self.opening_passes / self.opening_moves),
            "value_error_fresh": float(self.value_error / self.positions),
        }


class SampleGame(struct.PyTreeNode):
    """One finished game, for the run's SGF records."""

    actions: Array  # int16[max_moves], of which the first `length` count
    length: Array  # 0 if no game ended
    score: Array
    is_counted: Array  # False if the game ended by a verdict or by resignation
    komi: Array
    handicap: Array  # bool[size, size]


def tally(finished: Finished) -> Tally:
    """Sums over the games that have just ended."""
    moves, is_new = finished.moves, finished.is_new
    points = moves.position.size**2
    ended = is_new & moves.is_last
    is_opening = is_new & (moves.position.moves < points // 2)
    evidence = None
    if moves.resignation_value is not None and moves.never_resigns is not None:
        result, counts = mover_sign(moves.position) * moves.result(), is_new & moves.never_resigns
        evidence = resignation.evidence(moves.resignation_value, result, moves.is_last, counts)
    return Tally(
        games=jnp.sum(ended),
        positions=jnp.sum(is_new),
        black_wins=jnp.sum(ended & (moves.result() > 0)),
        draws=jnp.sum(ended & (moves.result() == 0)),
        opening_moves=jnp.sum(is_opening),
        opening_passes=jnp.sum(is_opening & (moves.action == points)),
        value_error=jnp.sum((moves.network_value - moves.result()) ** 2, where=is_new),
        evidence=evidence,
    )


def sample_game(finished: Finished, written: Array) -> SampleGame:
    """The first of those games to end, of those whose start is among the latest `written` rows."""
    moves = finished.moves
    age = jnp.arange(len(moves.is_last), 0, -1)[:, None]
    ended = finished.is_new & moves.is_last & (age + moves.position.moves <= written)
    row, slot = jnp.unravel_index(jnp.argmax(ended), ended.shape)
    last_move = moves.position.moves[row, slot]
    rows = row - last_move + jnp.arange(max_moves(moves.position.size))
    last = jax.tree.map(lambda field: field[row, slot], moves)
    return SampleGame(
        actions=moves.action.at[rows, slot].get(mode="clip"),
        length=jnp.where(jnp.any(ended), last_move + 1, 0),
        score=last.score(),
        is_counted=is_terminal(play(last.position, last.action)),
        komi=last.position.komi,
        handicap=bitboard.unpack(moves.position.boards[rows[0], slot, 0, BLACK]),
    )
