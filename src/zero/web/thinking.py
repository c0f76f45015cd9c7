"""The model at work for the page. Each tab has an engine, which searches only while it is asked."""

import dataclasses
import functools
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from zero.engine.count import count
from zero.engine.engine import Engine, EngineConfig
from zero.engine.review import assessor, review
from zero.go import BLACK
from zero.go.line import Line
from zero.nets.model import Model
from zero.players import engine_of
from zero.web.games import Game

MAX_SIMULATIONS = 20_000  # a move
MAX_MOVE_SECONDS = 30
MAX_ANALYSIS_VISITS = 100_000  # a position
_REVIEW_SIMULATIONS = 64  # a position
_TABS = 4  # The trees of this many tabs are kept. A new tab replaces the least recently used.
_SLICE_SECONDS = 0.25
_CANDIDATES = 12


class Abandoned(Exception):
    """The page no longer waits for the answer."""


def _stop_if(gone: threading.Event) -> None:
    if gone.is_set():
        raise Abandoned


@dataclasses.dataclass
class _Tab:
    engine: Engine
    lock: threading.Lock = dataclasses.field(default_factory=threading.Lock)
    analysed: tuple[Line, float] | None = None
    ownership: list[float] | None = None  # of that position, once the page has asked for it


class Thinker:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._tab = functools.lru_cache(_TABS)(lambda name: _Tab(engine_of(model, EngineConfig())))
        self._reviewer = _Tab(engine_of(model, EngineConfig(seed=0)))  # All tabs share it.
        self._require_size = functools.cache(model.require_size)
        self.sizes_compiled: set[int] = set()  # Until then, the page says what it waits for.

    def move(self, tab: str, game: Game, simulations: int, gone: threading.Event) -> int | None:
        """Returns an action, or None to resign."""
        self._require_size(game.size)
        line, own = game.line(), self._tab(tab)
        with own.lock:
            _stop_if(gone)
            if own.analysed:  # Those visits would add to the strength that the player chose.
                own.engine.session.forget()
            own.analysed, engine = None, own.engine
            engine.config = EngineConfig(simulations=simulations, seconds=MAX_MOVE_SECONDS)
            if line.moves < 2:
                engine.new_game()
            action = engine.choose(line, line.to_play, game.komi, watch=lambda _: _stop_if(gone))
            self.sizes_compiled.add(game.size)
            return action

    def analyse(
        self, tab: str, game: Game, wants_ownership: bool, gone: threading.Event
    ) -> dict[str, Any]:
        """Searches for a moment more. Ownership is Black's, and the rest is the mover's."""
        self._require_size(game.size)
        line, own = game.line(), self._tab(tab)
        with own.lock:
            _stop_if(gone)
            session, seconds = own.engine.session, _SLICE_SECONDS
            if own.analysed != (line, game.komi):
                own.analysed, own.ownership, seconds = None, None, seconds / 4
                own.engine.start(line, line.to_play, game.komi)
                own.analysed = line, game.komi
            if wants_ownership and own.ownership is None:
                owners = session.ownership(own.engine.position(line, line.to_play, game.komi))
                sign = 1 if line.to_play == BLACK else -1
                owners = count(line).ownership if owners is None else sign * owners
                own.ownership = owners.round(2).ravel().tolist()
            deadline = time.monotonic() + seconds
            while session.visits.sum() < MAX_ANALYSIS_VISITS:
                session.advance()
                if time.monotonic() > deadline or gone.is_set():
                    break
            candidates, visits = session.candidates(), int(session.visits.sum())
            self.sizes_compiled.add(game.size)
            policy = np.zeros(game.size**2 + 1)
            policy[[each.action for each in candidates]] = [each.prior for each in candidates]
            shown = [each for each in candidates[:_CANDIDATES] if each.visits]
            return {
                "visits": visits,
                "is_finished": visits >= MAX_ANALYSIS_VISITS,
                "candidates": [each._asdict() | {"win_rate": each.win_rate} for each in shown],
                "policy": policy.round(4).tolist(),
                "ownership": own.ownership,
            }

    def review(self, game: Game) -> Iterator[dict[str, Any]]:
        """Raises at once if the game is invalid. Each move is searched only when it is read."""
        self._require_size(game.size)
        reviewer = self._reviewer
        assess = assessor(reviewer.engine, _REVIEW_SIMULATIONS)

        def assess_in_turn(line: Line, colour: int, komi: float) -> tuple[int, float]:
            with reviewer.lock:
                found = assess(line, colour, komi)
            self.sizes_compiled.add(game.size)
            return found

        return map(dataclasses.asdict, review(game.line(), game.komi, assess_in_turn))
