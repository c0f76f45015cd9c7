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

from zero.engine import calibration, ending, levels
from zero.engine.config import DEFAULT_SIMULATIONS, EngineConfig
from zero.engine.count import Count, count
from zero.engine.restrictions import Restrictions
from zero.engine.session import MAX_VISITS, Candidate, Session
from zero.engine.turn import NEARLY_OVER, Turn
from zero.go.line import Line
from zero.go.position import BLACK, WHITE

_CONTESTED = 0.5  # A point whose predicted ownership is weaker than this is worth a move.
_RESIGN_AFTER = 3  # hopeless moves in a row
_LEVELS_PLAY_ON = 1 / 6  # of the board: a level doesn't resign with a smaller deficit
_READING_SECONDS = 0.6  # that a count may spend on life and death, beside its playouts
_SEARCH_SHARE = 0.8  # of a move's time. Up to two short searches may follow the main one.

_preparer = concurrent.futures.ThreadPoolExecutor(1)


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
        is_late = line.has_passed(1 - colour) or not is_early
        to_count = self._seconds_to_count(line.size) if math.isfinite(deadline) else 0
        is_hurried = seconds <= 2 * to_count
        # In a hurry it plays on as self-play does, unless a stone at home would cost a point.
        counts = is_late and (not is_hurried or line.rules.counts_territory)

        considered = asked.keeping(colour, is_stone) if is_early and not counts else asked
        if config.level is not None:
            self.session.forget()  # Visits that were kept would add to its strength.
        considered = self._noticed(line, colour, considered)
        self.start(line, colour, komi, considered, is_strict or not (counts or is_early))
        to_search = seconds if is_hurried else seconds - to_count
        ends = started + (_SEARCH_SHARE * to_search if counts else seconds)
        self.session.search(simulations, ends, functools.partial(watch, False))
        watch(True)
        candidates = self.session.candidates()
        if not counts:
            return self._uncounted_move(line, colour, komi, candidates, asked)
        best = candidates[0]
        if self._is_plainly_useful(line, colour, komi, best):
            self._hopeless[colour] = []
            return best.action
        counted = self._glance(line, colour, komi) if is_hurried else self.count(line, komi)
        turn = Turn(counted, colour, komi, is_strict)
        if not is_hurried and self._resigns(turn, best):
            return None
        short_search = functools.partial(self._short_search, komi, asked, simulations, seconds)
        return ending.late_move(turn, best, asked.first_moves(colour), short_search)

    def recommended(
        self, line: Line, colour: int, komi: float, asked: Restrictions | None = None
    ) -> Candidate:
        """The move to name once this position has been searched. It may start other searches.

        The search counts area, and so can't see that a stone inside a territory costs a point.
        """
        candidates, passing = self.session.candidates(), line.size**2
        best, simulations = candidates[0], int(self.session.visits.sum())
        if not line.rules.counts_territory:
            return best
        if best.action != passing and not self._glance(line, colour, komi).area.flat[best.action]:
            return best
        asked = asked or Restrictions.none(line.size)
        turn = Turn(self.count(line, komi), colour, komi, is_strict=False)
        short_search = functools.partial(self._short_search, komi, asked, simulations, math.inf)
        action = ending.late_move(turn, best, asked.first_moves(colour), short_search)
        move = next((each for each in candidates if each.action == action), best)
        move = move._replace(visits=max(1, move.visits))
        if move.action != passing:
            return move._replace(value=best.value, lead=best.lead)
        lead = turn.count.score(komi) * (1 if colour == BLACK else -1)
        return move._replace(value=float(np.sign(lead)), lead=lead)

    def _glance(self, line: Line, colour: int, komi: float) -> Count:
        """A quick count, which takes the ownership at its word."""
        owners = self.ownership(line, colour, komi)
        return Count(line, owners * line.board < 0, owners)

    def _uncounted_move(
        self, line: Line, colour: int, komi: float, candidates: list[Candidate], asked: Restrictions
    ) -> int:
        best = candidates[0]
        if best.action == line.size**2 and self.config.level is not None:
            # The few points that it noticed may be bad ones, so it looks round first.
            self.start(line, colour, komi, asked, is_strict=True)
            self.session.advance()
            return self.session.candidates()[0].action
        return self._varied(candidates) if line.moves < line.size // 2 else best.action

    def _short_search(
        self,
        komi: float,
        asked: Restrictions,
        simulations: int,
        seconds: float,
        line: Line,
        mover: int,
        among: np.ndarray | None,
    ) -> Candidate:
        """`simulations` and `seconds` are the whole move's."""
        some = None if among is None else asked.keeping(mover, among)
        self.start(line, mover, komi, some and self._noticed(line, mover, some))
        self.session.search(max(1, simulations // 4), time.monotonic() + seconds / 12)
        return self.session.candidates()[0]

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
            if 5 * each.visits >= best.visits and each.value >= best.value - ending.AS_GOOD / 2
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
