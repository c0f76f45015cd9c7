"""The search of one turn of a query, and the answers that it gives."""

import time

import numpy as np

from zero.analysis.query import Json, Query, Turn
from zero.engine.engine import Engine
from zero.engine.session import Candidate
from zero.go.coordinates import COLOUR_LETTERS, vertex
from zero.go.position import BLACK
from zero.runtime.intervals import score_interval


def heading(query: Query, turn: Turn, is_during_search: bool = False) -> Json:
    return {"id": query.id, "turnNumber": turn.number, "isDuringSearch": is_during_search}


class Job:
    def __init__(self, query: Query, turn: Turn, engine: Engine) -> None:
        self.query, self.turn, self.engine = query, turn, engine
        viewpoint = turn.colour if query.viewpoint is None else query.viewpoint
        self._is_for_mover = viewpoint == turn.colour
        self._of_network: Json = {}
        position = turn.line, turn.colour, query.komi
        engine.session.forget()  # So that no answer depends on the queries before it.
        if query.wants_policy:  # Restrictions would hide some of the moves.
            engine.start(*position)
            policy = np.full(turn.line.size**2 + 1, -1.0)
            for move in engine.session.candidates():
                policy[move.action] = move.prior
            self._of_network["policy"] = policy.round(8).tolist()
        if query.wants_ownership:
            owners = engine.ownership(*position) * (1.0 if viewpoint == BLACK else -1.0)
            self._of_network["ownership"] = owners.astype(float).round(4).ravel().tolist()
        engine.start(*position, query.restrictions)
        self._deadline = time.monotonic() + query.seconds
        self._report_due = time.monotonic() + query.report_interval

    @property
    def visits_left(self) -> int:
        """KataGo counts the root's own evaluation as a visit."""
        return self.query.visits - 1 - int(self.engine.session.visits.sum())

    @property
    def is_done(self) -> bool:
        return self.visits_left <= 0 or time.monotonic() >= self._deadline

    def report_if_due(self) -> Json | None:
        if time.monotonic() < self._report_due:
            return None
        self._report_due = time.monotonic() + self.query.report_interval
        return self.answer(is_during_search=True)

    def answer(self, is_during_search: bool = False) -> Json:
        candidates = self.engine.session.candidates()
        visited = [each for each in candidates if each.visits]
        visits = sum(each.visits for each in visited)
        # An unvisited move has the network's own view of the root.
        judged = visited or candidates[:1]
        if visited and not is_during_search:
            turn, query = self.turn, self.query
            first = self.engine.recommended(turn.line, turn.colour, query.komi, query.restrictions)
            judged = judged if first == visited[0] else [first]
            visited = [first, *(each for each in visited if each.action != first.action)]
        weights = [max(1, each.visits) for each in judged]
        leads = [each.lead for each in judged if each.lead is not None]
        mean = judged[0]._replace(
            value=float(np.average([each.value for each in judged], weights=weights)),
            lead=float(np.average(leads, weights=weights)) if leads else None,
        )
        root = self._standing(mean) | {
            "visits": 1 + visits,
            "currentPlayer": COLOUR_LETTERS[self.turn.colour],
        }
        moves = [self._move(order, each) for order, each in enumerate(visited)]
        found = {"moveInfos": moves, "rootInfo": root} | self._of_network
        return heading(self.query, self.turn, is_during_search) | found

    def _move(self, order: int, move: Candidate) -> Json:
        size, (low, _) = self.turn.line.size, score_interval(move.win_rate, move.visits)
        return self._standing(move) | {
            "move": vertex(move.action, size),
            "order": order,
            "visits": move.visits,
            "prior": round(move.prior, 8),
            "lcb": round(low if self._is_for_mover else 1 - low, 6),
            "pv": [vertex(action, size) for action in move.line[: self.query.longest_line]],
        }

    def _standing(self, move: Candidate) -> Json:
        sign = 1 if self._is_for_mover else -1
        rate = 0.5 + sign * (move.win_rate - 0.5)
        found = {"winrate": rate, "utility": 2 * rate - 1}
        if move.lead is not None:
            found |= dict.fromkeys(("scoreLead", "scoreMean", "scoreSelfplay"), sign * move.lead)
            found["scoreStdev"] = move.lead_spread or 0.0
        return {name: round(value, 6) for name, value in found.items()}
