"""A game judged move by move: who is winning, what was best, and what each move cost."""

import dataclasses
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

from zero.engine.player import SearchPlayer
from zero.go.line import Line
from zero.go.position import BLACK

BATCH = 16  # Positions searched at once. It is fixed, so that one compilation serves every game.

_Turn = tuple[Line, int]  # a position, and the colour to move in it


@dataclasses.dataclass(frozen=True)
class MoveReview:
    """Win rates are from 0 to 1, and count a draw as half a win."""

    number: int  # from 1, passes included
    colour: int
    action: int
    black_win_rate: float  # after the move
    best_action: int
    loss: float  # how far the mover's win rate fell; 0 for the best move


def review(line: Line, komi: float, player: SearchPlayer) -> Iterator[MoveReview]:
    """Reviews the moves that led to `line`, and gives each as soon as it is known."""
    played = [(step.previous, step.move, step) for step in line.backwards()][::-1]
    moves = [(before, move, after) for before, move, after in played if before and move]
    # One move's result is the next one's start, unless stones were set up or a colour moved twice.
    pairs = [((before, move.colour), (after, 1 - move.colour)) for before, move, after in moves]
    searches = _search(list(dict.fromkeys(turn for pair in pairs for turn in pair)), komi, player)
    found: dict[_Turn, tuple[int, float]] = {}
    for (_, move, after), (start, end) in zip(moves, pairs, strict=True):
        while end not in found:
            turn, action, win_rate = next(searches)
            found[turn] = action, win_rate
        best_action, rate_before = found[start]
        rate_after = 1 - found[end][1]
        yield MoveReview(
            number=after.moves,
            colour=move.colour,
            action=move.action,
            black_win_rate=rate_after if move.colour == BLACK else 1 - rate_after,
            best_action=best_action,
            loss=0.0 if move.action == best_action else max(0.0, rate_before - rate_after),
        )


def _search(
    turns: list[_Turn], komi: float, player: SearchPlayer
) -> Iterator[tuple[_Turn, int, float]]:
    """Each turn, with its best action and the mover's win rate."""
    for start in range(0, len(turns), BATCH):
        batch = turns[start : start + BATCH]
        positions = [line.position(colour, komi) for line, colour in batch]
        positions += positions[-1:] * (BATCH - len(batch))
        stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *positions)
        result = player.search(stacked, jax.random.key(0), jnp.zeros(BATCH, bool))
        win_rates = np.clip((1 + np.asarray(result.value)) / 2, 0, 1)  # [BATCH]
        yield from zip(batch, result.action.tolist(), win_rates.tolist(), strict=False)
