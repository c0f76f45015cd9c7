"""The last moves of a game: when to pass, and what to play in place of a pointless move."""

from collections.abc import Callable

import numpy as np

from zero.engine.session import Candidate
from zero.engine.turn import Turn
from zero.go.line import Line

AS_GOOD = 0.1  # Moves whose values, from -1 to 1, are this close count as equally good.

# Searches a line for a colour, among some moves if they are given, and returns the best.
ShortSearch = Callable[[Line, int, np.ndarray | None], Candidate]


def late_move(turn: Turn, best: Candidate, allowed: np.ndarray, short_search: ShortSearch) -> int:
    """The best move, unless it is pointless and a useful move or a pass is as good."""
    line, colour = turn.count.line, turn.colour
    passing, must_capture = line.size**2, turn.must_capture()
    is_over = allowed[passing] and turn.is_nearly_over() and not must_capture
    # A pass must not give away a result that the search expects.
    may_pass = is_over and np.sign(turn.lead()) > best.value - 0.5
    if may_pass and turn.opponent_passed:
        return passing
    useful, spoils_a_seki = turn.useful_moves() & allowed, turn.spoils_a_seki()[best.action]
    is_mid_game = not (turn.opponent_passed or turn.is_nearly_over() or best.action == passing)
    if useful[best.action] or (is_mid_game and not spoils_a_seki):
        return best.action
    if useful.any():
        other = short_search(line, colour, useful)
        is_idle = best.action == passing or turn.own_area()[best.action]
        is_forced = spoils_a_seki or (is_idle and (must_capture or not turn.is_nearly_over()))
        if useful[other.action] and (is_forced or other.value >= best.value - AS_GOOD):
            return other.action
    fills_own_area = is_over and turn.opponent_passed and turn.own_area()[best.action]
    if fills_own_area or (spoils_a_seki and allowed[passing]):
        return passing  # A move inside its own area can't improve the count.
    if may_pass and best.action != passing:
        reply = short_search(line.play(colour, passing), 1 - colour, None)
        if -reply.value >= best.value - AS_GOOD:
            return passing
    return best.action
