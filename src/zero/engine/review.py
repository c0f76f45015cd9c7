"""A game judged move by move: who is winning, what was best, and what each move cost."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

from zero.engine.engine import Engine
from zero.errors import ZeroError
from zero.go.line import Line
from zero.go.position import BLACK
from zero.search.config import MAX_SIMULATIONS

# Takes a board, the colour to move and the komi. Returns the best action and the mover's win rate.
Assessor = Callable[[Line, int, float], tuple[int, float]]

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
    best_action: int
    loss: float  # how far the mover's win rate fell; 0 for the best move


def review(line: Line, komi: float, assess: Assessor) -> Iterator[MoveReview]:
    """Reviews the moves that led to `line`, and yields each as soon as it is known."""
    # One move's result is the next one's start, unless stones were set up or a colour moved twice.
    assess = functools.lru_cache(maxsize=1)(assess)
    for after in reversed(list(line.backwards())):
        if (before := after.previous) is None or (move := after.move) is None:
            continue
        best_action, rate_before = assess(before, move.colour, komi)
        rate_after = 1 - assess(after, 1 - move.colour, komi)[1]
        yield MoveReview(
            number=after.moves,
            colour=move.colour,
            action=move.action,
            black_win_rate=rate_after if move.colour == BLACK else 1 - rate_after,
            best_action=best_action,
            loss=0.0 if move.action == best_action else max(0.0, rate_before - rate_after),
        )


def assessor(engine: Engine, simulations: int) -> Assessor:
    """Searches each position until it has `simulations` visits, those that it inherits included."""
    if not 1 <= simulations <= MAX_SIMULATIONS:
        raise ZeroError(
            f"simulations must be at least 1 and at most {MAX_SIMULATIONS}, not {simulations}"
        )
    session, leaves = engine.session, min(_LEAVES, simulations // _FEWEST_STEPS)

    def assess(line: Line, colour: int, komi: float) -> tuple[int, float]:
        engine.start(line, colour, komi)
        while (left := simulations - int(session.visits.sum())) > 0:
            session.advance(most=left, fewest=leaves)
        best = session.candidates()[0]
        return best.action, best.win_rate

    return assess
