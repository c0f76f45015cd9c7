"""Play: what the engine does with its search. It varies the opening, resigns, and ends games.

Self-play counts every stone as alive, so a model sees no reason to stop before it has captured
all that it can, and no harm in filling its own territory. Here a `Count` tells it when to pass.
"""

import dataclasses
import functools
import math
import time
from collections.abc import Callable

import numpy as np
import scipy

from zero.engine.count import Count, count
from zero.engine.session import MAX_VISITS, Candidate, Session
from zero.go.line import Line
from zero.go.position import BLACK, WHITE, Position
from zero.settings import Settings, setting

DEFAULT_SIMULATIONS = 1600
_AS_GOOD = 0.1  # Moves whose values, from -1 to 1, are this close count as equally good.
_NEARLY_OVER = 0.1  # The share of the board that may be unsettled at a pass.
_RESIGN_AFTER = 3  # hopeless moves in a row


@dataclasses.dataclass(frozen=True, kw_only=True)
class EngineConfig(Settings):
    simulations: int | None = setting(
        None,
        f"simulations for each move [{DEFAULT_SIMULATIONS}, or as many as a clock allows]",
        low=1,
        high=MAX_VISITS,
    )
    seconds: float | None = setting(None, "the longest that one move may take, in seconds", low=0)
    resign: float = setting(0.03, "resign below this win rate; 0 never resigns", low=0, high=1)
    capture_dead: bool = setting(
        False, "capture dead stones before passing, for a referee that uses Tromp-Taylor rules"
    )
    ponder: bool = setting(False, "search during the opponent's turn")
    seed: int | None = setting(
        None, "a random seed that makes games repeatable, unless a clock limits the search", low=0
    )


class Engine:
    def __init__(
        self, session: Session, config: EngineConfig, only_size: int | None = None
    ) -> None:
        """`only_size` is for a network that plays no other board."""
        self.only_size = only_size
        self.session = session
        self.config = config
        self._chance = np.random.default_rng(config.seed)
        self._count_seconds: dict[int, float] = {}  # for each board size that is compiled
        self.new_game()

    def new_game(self) -> None:
        self._symmetry_seed = int(self._chance.integers(2**32))
        self._hopeless: dict[int, list[int]] = {BLACK: [], WHITE: []}  # move numbers

    def prepare(self, size: int) -> None:
        """Starts to compile what a first move needs. The first search then waits for the rest."""
        self.session.prepare(size)
        Line.empty(size).play(BLACK, 0)  # This thread compiles the rules while the others work.

    def compile(self, size: int) -> None:
        """Compiles all that any move needs, so that a clock can run."""
        if size not in self._count_seconds:
            self.prepare(size)
            line = Line.empty(size).play(BLACK, 0)
            count(line).score(komi=0)
            self.session.compile(self.position(line, WHITE, komi=0))
            started = time.monotonic()
            count(line)  # The emptiest board has the longest playouts.
            self._count_seconds[size] = time.monotonic() - started

    def position(self, line: Line, colour: int, komi: float, is_strict: bool = False) -> Position:
        # A larger komi could not change the result, and might overflow the network's input.
        most = line.size**2 + 0.5
        return line.position(colour, min(most, max(-most, komi)), pass_ends_game=is_strict)

    def start(
        self, line: Line, colour: int, komi: float, allowed: np.ndarray | None = None
    ) -> None:
        """Gives the session a new root. The caller then advances the search."""
        self.session.start(self.position(line, colour, komi), self._symmetry_seed, allowed)

    def choose(
        self,
        line: Line,
        colour: int,
        komi: float,
        *,
        seconds: float = math.inf,
        capture_dead: bool = False,
        allowed: np.ndarray | None = None,
        watch: Callable[[bool], None] = lambda is_final: None,
    ) -> int | None:
        """Returns an action, or None to resign. `watch` follows each step of the main search."""
        config, started = self.config, time.monotonic()
        seconds = min(seconds, math.inf if config.seconds is None else config.seconds)
        simulations = config.simulations or (
            DEFAULT_SIMULATIONS if math.isinf(seconds) else MAX_VISITS
        )
        allowed = np.ones(line.size**2 + 1, bool) if allowed is None else allowed
        turn = _Turn(line, colour, komi, allowed, capture_dead or config.capture_dead)
        is_early = 4 * np.count_nonzero(line.board) < line.size**2 and not capture_dead
        has_time_to_count = seconds > 2 * self._count_seconds.get(line.size, 0)
        if has_time_to_count and (turn.opponent_passed or not is_early):
            turn = dataclasses.replace(turn, count=count(line))
        elif is_early:
            turn = turn.without_pass()
        else:  # With no time to count, the rules of self-play decide when to pass.
            turn = dataclasses.replace(turn, is_strict=True)

        # Up to two short searches may follow the main one.
        deadline = started + seconds * (1 if turn.count is None else 0.8)
        self.session.start(
            self.position(line, colour, komi, turn.is_strict), self._symmetry_seed, turn.allowed
        )
        self.session.search(simulations, deadline, functools.partial(watch, False))
        watch(True)
        candidates = self.session.candidates()
        if turn.count is None:
            return self._varied(candidates) if line.moves < line.size // 2 else candidates[0].action
        if self._resigns(turn, candidates[0]):
            return None

        def short_search(line: Line, colour: int, allowed: np.ndarray | None = None) -> Candidate:
            self.start(line, colour, komi, allowed)
            self.session.search(max(1, simulations // 4), time.monotonic() + seconds / 12)
            return self.session.candidates()[0]

        return self._late_move(turn, candidates[0], short_search)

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

    def _resigns(self, turn: "_Turn", best: Candidate) -> bool:
        """Resigns only if the search and the count agree, and never in answer to a pass."""
        moves = turn.line.moves
        earlier = [number for number in self._hopeless[turn.colour] if number < moves]
        is_hopeless = best.win_rate < self.config.resign and turn.expected_lead() < 0
        self._hopeless[turn.colour] = [*earlier, moves] if is_hopeless else []
        return len(self._hopeless[turn.colour]) >= _RESIGN_AFTER and not turn.opponent_passed

    def _late_move(
        self, turn: "_Turn", best: Candidate, short_search: Callable[..., Candidate]
    ) -> int:
        """The best move, unless it is pointless and a useful move or a pass is as good."""
        line, colour, passing = turn.line, turn.colour, turn.line.size**2
        must_capture = turn.is_strict and turn.dead_opponents().any()
        is_over = turn.allowed[passing] and turn.is_nearly_over() and not must_capture
        # A pass must not give away a result that the search expects.
        may_pass = is_over and np.sign(turn.lead()) > best.value - 0.5
        if may_pass and turn.opponent_passed:
            return passing
        useful = turn.useful_moves()
        is_mid_game = not (turn.opponent_passed or turn.is_nearly_over() or best.action == passing)
        if useful[best.action] or is_mid_game:
            return best.action
        if useful.any():
            other = short_search(line, colour, useful)
            is_forced = must_capture and best.action == passing
            if useful[other.action] and (is_forced or other.value >= best.value - _AS_GOOD):
                return other.action
        if is_over and turn.opponent_passed and turn.own_area()[best.action]:
            return passing  # A move inside its own area can't improve the count.
        if may_pass and best.action != passing:
            reply = short_search(line.play(colour, passing), 1 - colour)
            if -reply.value >= best.value - _AS_GOOD:
                return passing
        return best.action


@dataclasses.dataclass(frozen=True)
class _Turn:
    line: Line
    colour: int
    komi: float
    allowed: np.ndarray  # bool[actions]
    is_strict: bool  # whether the referee counts every stone as alive
    count: Count | None = None

    @property
    def opponent_passed(self) -> bool:
        return self.line.has_passed(1 - self.colour)

    @property
    def _sign(self) -> int:
        return 1 if self.colour == BLACK else -1

    @property
    def _counted(self) -> Count:
        assert self.count is not None
        return self.count

    def without_pass(self) -> "_Turn":
        stones = np.append(self.allowed[:-1], False)
        return dataclasses.replace(self, allowed=stones) if stones.any() else self

    def lead(self) -> float:
        """The mover's lead if the game were counted now."""
        return self._sign * self._counted.score(self.komi)

    def expected_lead(self) -> float:
        return self._sign * (self._counted.ownership.sum() - self.komi)

    def is_nearly_over(self) -> bool:
        return (self._counted.unsettled & ~self._counted.seki).mean() <= _NEARLY_OVER

    def dead_opponents(self) -> np.ndarray:
        return self._counted.dead & (self.line.board == -self._sign)

    def own_area(self) -> np.ndarray:
        """The moves inside the mover's own area, bool[actions]."""
        return np.append(self._counted.area == self._sign, False)

    def useful_moves(self) -> np.ndarray:
        """The moves that may still change the count, bool[actions]."""
        counted = self._counted
        is_shared = scipy.ndimage.binary_dilation(counted.seki) & (counted.area == 0)
        points = counted.unsettled & ~is_shared
        if self.is_strict:
            points |= scipy.ndimage.binary_dilation(self.dead_opponents())
        return np.append(points & (self.line.board == 0), False) & self.allowed
