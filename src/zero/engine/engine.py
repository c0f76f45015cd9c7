"""Play: what the engine does with its search. It varies the opening, resigns, and ends games.

Self-play counts every stone as alive, so a model sees no reason to stop before it has captured
all that it can, and no harm in filling its own territory. Here a `Count` tells it when to pass.
"""

import concurrent.futures
import functools
import math
import time
from collections.abc import Callable

import numpy as np

from zero.engine import calibration, levels
from zero.engine.config import DEFAULT_SIMULATIONS, EngineConfig
from zero.engine.count import Count, count
from zero.engine.restrictions import Restrictions
from zero.engine.session import MAX_VISITS, Candidate, Session
from zero.engine.turn import NEARLY_OVER, Turn
from zero.go.line import Line
from zero.go.position import BLACK, WHITE

_AS_GOOD = 0.1  # Moves whose values, from -1 to 1, are this close count as equally good.
_CONTESTED = 0.5  # A point whose predicted ownership is weaker than this is worth a move.
_RESIGN_AFTER = 3  # hopeless moves in a row
_LEVELS_PLAY_ON = 1 / 6  # of the board: a level doesn't resign with a smaller deficit
_READING_SECONDS = 0.6  # that a count may spend on life and death, beside its playouts
_SEARCH_SHARE = 0.8  # of a move's time. Up to two short searches may follow the main one.

_preparer = concurrent.futures.ThreadPoolExecutor(1)

# Searches a line for a colour, among some moves if they are given, and returns the best.
_ShortSearch = Callable[[Line, int, np.ndarray | None], Candidate]


class Engine:
    def __init__(
        self, session: Session, config: EngineConfig, only_size: int | None = None
    ) -> None:
        """`only_size` is for a network that plays no other board."""
        self.only_size = only_size
        self.session = session
        self.config = config
        self._chance = np.random.default_rng(config.seed)
        self._count_seconds: dict[int, concurrent.futures.Future[float]] = {}  # by board size
        self.new_game()

    def new_game(self) -> None:
        self._symmetry_seed = int(self._chance.integers(2**32))
        self._hopeless: dict[int, list[int]] = {BLACK: [], WHITE: []}  # move numbers

    def prepare(self, size: int) -> None:
        """Starts to compile what a first move needs. The first search then waits for the rest."""
        self.session.prepare(size)
        Line.empty(size).play(BLACK, 0)  # This thread compiles the rules while the others work.

    def prepare_for_clock(self, size: int) -> None:
        """Returns at once, and compiles in the background all that any later move needs."""
        if size not in self._count_seconds:
            self._count_seconds[size] = _preparer.submit(self._time_a_count, size)

    def wait(self) -> None:
        """Until nothing more is being prepared in the background."""
        concurrent.futures.wait(self._count_seconds.values())

    def _time_a_count(self, size: int) -> float:
        programs, line = self.session.prepare(size), Line.empty(size).play(BLACK, 0)
        self.count(line)
        programs.wait()
        started = time.monotonic()
        self.count(line)  # The emptiest board has the longest playouts.
        return time.monotonic() - started + _READING_SECONDS

    def _seconds_to_count(self, size: int) -> float:
        """0 if no clock was announced, and infinite while the count is being compiled."""
        timing = self._count_seconds.get(size)
        return 0 if timing is None else timing.result() if timing.done() else math.inf

    def predicted_ownership(self, line: Line, colour: int, komi: float) -> np.ndarray | None:
        """The network's, with 1 for Black, if it predicts any: float32[size, size]."""
        owners = self.session.ownership(line.position(colour, komi))
        return None if owners is None else owners if colour == BLACK else -owners

    def ownership(self, line: Line, colour: int, komi: float) -> np.ndarray:
        """The same, or else the count's."""
        owners = self.predicted_ownership(line, colour, komi)
        return count(line).ownership if owners is None else owners

    def count(self, line: Line, komi: float = 7.5) -> Count:
        return count(line, self.predicted_ownership(line, line.to_play, komi))

    def start(
        self,
        line: Line,
        colour: int,
        komi: float,
        restrictions: Restrictions | None = None,
        is_strict: bool = False,
    ) -> None:
        """Gives the session a new root. The caller then advances the search."""
        position = line.position(colour, komi, pass_ends_game=is_strict)
        self.session.start(position, self._symmetry_seed, restrictions)

    def choose(
        self,
        line: Line,
        colour: int,
        komi: float,
        *,
        deadline: float = math.inf,
        capture_dead: bool = False,
        restrictions: Restrictions | None = None,
        watch: Callable[[bool], None] = lambda is_final: None,
    ) -> int | None:
        """Returns an action, or None to resign.

        `deadline` is a `time.monotonic()`, and `watch` follows each step of the main search.
        """
        started, config = time.monotonic(), self.config
        if config.seconds is not None:
            deadline = min(deadline, started + config.seconds)
        seconds, simulations = deadline - started, self._simulations(deadline)
        asked = restrictions or Restrictions.none(line.size)
        is_stone = np.arange(line.size**2 + 1) < line.size**2
        is_strict = capture_dead or config.capture_dead or line.rules.all_stones_live
        is_early = 4 * np.count_nonzero(line.board) < line.size**2 and not capture_dead
        to_count = self._seconds_to_count(line.size) if math.isfinite(deadline) else 0
        may_count = seconds > 2 * to_count and (line.has_passed(1 - colour) or not is_early)

        considered = asked.keeping(colour, is_stone) if is_early and not may_count else asked
        if config.level is not None:
            self.session.forget()  # Visits that were kept would add to its strength.
        considered = self._noticed(line, colour, considered)
        # With no time to count, the rules of self-play decide when to pass.
        self.start(line, colour, komi, considered, is_strict or not (may_count or is_early))
        ends = started + (_SEARCH_SHARE * (seconds - to_count) if may_count else seconds)
        self.session.search(simulations, ends, functools.partial(watch, False))
        watch(True)
        candidates = self.session.candidates()
        best = candidates[0]
        if not may_count:
            if best.action == line.size**2 and config.level is not None:
                # The few points that it noticed may be bad ones, so it looks round first.
                self.start(line, colour, komi, asked, is_strict=True)
                self.session.advance()
                return self.session.candidates()[0].action
            return self._varied(candidates) if line.moves < line.size // 2 else best.action
        if self._is_plainly_useful(line, colour, komi, best):
            self._hopeless[colour] = []
            return best.action

        def short_search(line: Line, mover: int, among: np.ndarray | None) -> Candidate:
            some = None if among is None else asked.keeping(mover, among)
            self.start(line, mover, komi, some and self._noticed(line, mover, some))
            self.session.search(max(1, simulations // 4), time.monotonic() + seconds / 12)
            return self.session.candidates()[0]

        turn = Turn(self.count(line, komi), colour, komi, is_strict)
        if self._resigns(turn, best):
            return None
        return self._late_move(turn, best, asked.first_moves(colour), short_search)

    def _noticed(self, line: Line, colour: int, allowed: Restrictions) -> Restrictions:
        """Narrows the first move to those that the engine's level notices."""
        if self.config.level is None:
            return allowed
        moves = allowed.first_moves(colour) & line.legal_actions(colour)
        level = levels.LEVELS[self.config.level]
        return allowed.keeping(colour, levels.noticed(level, line, moves, self._chance))

    def _simulations(self, deadline: float) -> int:
        config = self.config
        if config.simulations or config.level is None:
            usual = DEFAULT_SIMULATIONS if math.isinf(deadline) else MAX_VISITS
            return config.simulations or usual
        return levels.LEVELS[config.level].simulations

    def _varied(self, candidates: list[Candidate]) -> int:
        """Draws by visits among the moves that are about as good as the best."""
        best = candidates[0]
        close = [
            each
            for each in candidates
            if 5 * each.visits >= best.visits and each.value >= best.value - _AS_GOOD / 2
        ]
        visits = np.array([each.visits for each in close])
        return close[self._chance.choice(len(close), p=visits / visits.sum())].action

    def _is_plainly_useful(self, line: Line, colour: int, komi: float, best: Candidate) -> bool:
        """Whether the game is so clearly going on that the time for a count can be saved."""
        if line.has_passed(1 - colour) or best.action == line.size**2:
            return False
        owners = self.predicted_ownership(line, colour, komi)
        if owners is None or self._would_resign(best, line.size):
            return False
        return bool(np.mean(np.abs(owners) < _CONTESTED) > NEARLY_OVER)

    def _hopeless_lead(self, size: int) -> float:
        """People who play a level give back leads that the search takes to be safe."""
        return 0 if self.config.level is None else -_LEVELS_PLAY_ON * size**2

    def _would_resign(self, best: Candidate, size: int) -> bool:
        if self.config.level and best.lead is not None and best.lead > self._hopeless_lead(size):
            return False
        # Unsharpened, since an opponent may hold a lead less well than the engine does.
        return calibration.win_rate(best.value) < self.config.resign

    def _resigns(self, turn: Turn, best: Candidate) -> bool:
        """Resigns only if the search and the count agree, and never in answer to a pass."""
        moves, size = turn.count.line.moves, turn.count.line.size
        earlier = [number for number in self._hopeless[turn.colour] if number < moves]
        is_behind = turn.expected_lead() < self._hopeless_lead(size)
        is_hopeless = is_behind and self._would_resign(best, size)
        self._hopeless[turn.colour] = [*earlier, moves] if is_hopeless else []
        return len(self._hopeless[turn.colour]) >= _RESIGN_AFTER and not turn.opponent_passed

    def _late_move(
        self, turn: Turn, best: Candidate, allowed: np.ndarray, short_search: _ShortSearch
    ) -> int:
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
            if useful[other.action] and (is_forced or other.value >= best.value - _AS_GOOD):
                return other.action
        fills_own_area = is_over and turn.opponent_passed and turn.own_area()[best.action]
        if fills_own_area or (spoils_a_seki and allowed[passing]):
            return passing  # A move inside its own area can't improve the count.
        if may_pass and best.action != passing:
            reply = short_search(line.play(colour, passing), 1 - colour, None)
            if -reply.value >= best.value - _AS_GOOD:
                return passing
        return best.action
