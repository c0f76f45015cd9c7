"""A game judged move by move: who is winning, what was best, and what each move cost."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from zero.engine.engine import Engine
from zero.errors import ZeroError
from zero.go.line import Line
from zero.go.position import BLACK
from zero.search.config import MAX_SIMULATIONS


class Assessment(NamedTuple):
    """A position, for the side to move."""

    best_action: int
    win_rate: float
    lead: float | None  # in points, if the network predicts a score


Assessor = Callable[[Line, int, float], Assessment]  # of a board, the colour to move and the komi

# A review's searches are short, so they fill the network's batch from their first step.
_LEAVES = 8
_FEWEST_STEPS = 8


@dataclasses.dataclass(frozen=True)
class MoveReview:
    """Win rates are from 0 to 1, and count a draw as half a win."""

    number: int  # from 1, passes included
    colour: int
    action: int
    black_win_rate: float  # after the move
    black_lead: float | None  # after the move, in points
    best_action: int
    loss: float  # how far the mover's win rate fell; 0 for the best move


def review(line: Line, komi: float, assess: Assessor, done: int = 0) -> Iterator[MoveReview]:
    """Reviews the moves that led to `line`, after the first `done`. Each comes once it is known."""
    # One move's result is the next one's start, unless stones were set up or a colour moved twice.
    assess = functools.lru_cache(maxsize=1)(assess)
    for after in reversed(list(line.backwards())):
        if after.move is not None and after.moves > done:
            yield review_move(after, komi, assess)


def review_move(after: Line, komi: float, assess: Assessor) -> MoveReview:
    """Of the move that led to this line."""
    assert after.previous is not None and after.move is not None
    (colour, action), sign = after.move, 1 if after.move.colour == BLACK else -1
    before, reply = assess(after.previous, colour, komi), assess(after, 1 - colour, komi)
    rate = 1 - reply.win_rate
    return MoveReview(
        number=after.moves,
        colour=colour,
        action=action,
        black_win_rate=rate if colour == BLACK else 1 - rate,
        black_lead=None if reply.lead is None else -sign * reply.lead,
        best_action=before.best_action,
        loss=0.0 if action == before.best_action else max(0.0, before.win_rate - rate),
    )


def assessor(engine: Engine, simulations: int) -> Assessor:
    """Searches each position until it has `simulations` visits, those that it inherits included."""
    if not 1 <= simulations <= MAX_SIMULATIONS:
        raise ZeroError(
            f"simulations must be at least 1 and at most {MAX_SIMULATIONS}, not {simulations}"
        )
    session, leaves = engine.session, min(_LEAVES, simulations // _FEWEST_STEPS)

    def assess(line: Line, colour: int, komi: float) -> Assessment:
        if line.has_two_passes:
            lead = engine.count(line, komi).score(komi) * (1 if colour == BLACK else -1)
            return Assessment(line.size**2, (1 + float(np.sign(lead))) / 2, lead)
        engine.start(line, colour, komi)
        while (left := simulations - int(session.visits.sum())) > 0:
            session.advance(most=left, fewest=leaves)
        best = engine.recommended(line, colour, komi)
        return Assessment(best.action, best.win_rate, best.lead)

    return assess
