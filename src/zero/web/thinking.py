"""The model at work for the page. Each tab has an engine, which searches only while it is asked."""

import dataclasses
import functools
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from zero.engine.config import EngineConfig
from zero.engine.count import Count
from zero.engine.engine import Engine
from zero.engine.review import Assessment, assessor, review
from zero.errors import ZeroError
from zero.go.line import Line
from zero.nets.model import Model
from zero.players import engines_of
from zero.web.games import Game

MAX_SIMULATIONS = 20_000  # a move
MAX_MOVE_SECONDS = 30
MAX_ANALYSIS_VISITS = 100_000  # a position
_REVIEW_SIMULATIONS = 64  # a position
MAX_TABS = 12  # that search at once
_NODES = 16_384  # in a tab's tree, which is 130 MB on 19x19
_IDLE_TABS = 3  # The trees of this many are kept after they have stopped searching.
_IDLE_SECONDS = 10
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
    asked: float = 0  # when it last had a request, by `time.monotonic()`
    analysed: tuple[Line, float] | None = None
    ownership: list[float] | None = None  # of that position, once the page has asked for it


class Thinker:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._tabs: dict[str, _Tab] = {}
        self._tabs_lock = threading.Lock()
        self._reviewer = self._new_tab(seed=0)  # All tabs share it.
        self._require_size = functools.cache(model.require_size)
        self.sizes_compiled: set[int] = set()  # Until then, the page says what it waits for.

    def _new_tab(self, seed: int | None = None) -> _Tab:
        return _Tab(engines_of(self.model, EngineConfig(seed=seed), count=1, nodes=_NODES)[0])

    def _tab(self, name: str) -> _Tab:
        """A tab that is searching keeps its tree, however many others there are."""
        with self._tabs_lock:
            now, tabs = time.monotonic(), self._tabs
            if name not in tabs:
                by_age = sorted(tabs, key=lambda each: tabs[each].asked, reverse=True)
                resting = (each for each in by_age if not tabs[each].lock.locked())
                idle = [each for each in resting if now - tabs[each].asked > _IDLE_SECONDS]
                for each in idle[_IDLE_TABS if len(tabs) < MAX_TABS else 0 :]:
                    del tabs[each]
                if len(tabs) >= MAX_TABS:
                    raise ZeroError(f"{MAX_TABS} other tabs are searching, which is the limit")
                tabs[name] = self._new_tab()
            tabs[name].asked = now
            return tabs[name]

    def count(self, game: Game) -> Count:
        self._require_size(game.size)
        return self._reviewer.engine.count(game.line(), game.komi)

    def move(
        self, tab: str, game: Game, strength: dict[str, Any], gone: threading.Event
    ) -> int | None:
        """Returns an action, or None to resign. `strength` has a level, or simulations."""
        self._require_size(game.size)
        line, own = game.line(), self._tab(tab)
        with own.lock:
            _stop_if(gone)
            if own.analysed:  # Those visits would add to the strength that the player chose.
                own.engine.session.forget()
            own.analysed, engine = None, own.engine
            engine.config = EngineConfig(**strength, seconds=MAX_MOVE_SECONDS)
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
                owners = own.engine.ownership(line, line.to_play, game.komi)
                own.ownership = owners.astype(float).round(2).ravel().tolist()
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

    def review(self, game: Game, done: int) -> Iterator[dict[str, Any]]:
        """The moves after the first `done`. Each is searched only when it is read."""
        self._require_size(game.size)
        reviewer = self._reviewer
        assess = assessor(reviewer.engine, _REVIEW_SIMULATIONS)

        def assess_in_turn(line: Line, colour: int, komi: float) -> Assessment:
            with reviewer.lock:
                found = assess(line, colour, komi)
            self.sizes_compiled.add(game.size)
            return found

        return map(dataclasses.asdict, review(game.line(), game.komi, assess_in_turn, done))
