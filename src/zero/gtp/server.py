"""Zero as a GTP engine: the loop that answers commands, and the commands that search."""

import functools
import importlib.metadata
import time
import traceback
from collections.abc import Callable

import numpy as np

from zero.engine.engine import Engine
from zero.errors import ZeroError
from zero.go.coordinates import vertex
from zero.go.line import Line
from zero.go.position import BLACK
from zero.go.rule_sets import RuleSet
from zero.gtp.analysis import Analysis
from zero.gtp.table import Table
from zero.gtp.wire import MAX_LINE_BYTES, Request, Wire
from zero.gtp.words import Words

_PONDER_VISITS = 200_000  # An engine that is left waiting stops searching after these.
_NEW_GAME = ("boardsize", "clear_board", "loadsgf")
_CLOCK = ("time_settings", "kgs-time_settings")
_TABLE = (
    *_NEW_GAME,
    *_CLOCK,
    *("komi", "play", "undo", "fixed_handicap", "place_free_handicap", "set_free_handicap"),
    *("showboard", "final_score", "final_status_list", "time_left"),
    *("kata-set-rules", "kata-get-rules", "kgs-rules", "cgos-opponent_name"),
)


class Server:
    def __init__(self, engine: Engine, wire: Wire, rules: RuleSet | None = None) -> None:
        self._engine, self._wire, self._table = engine, wire, Table(engine, rules)
        self._number = ""  # the id of the request in hand
        self._arrived = 0.0  # when that request came
        self._moved = 0.0  # when the last move was answered
        self._is_answer_open = False
        self._has_quit = False
        self._sizes_prepared: set[int] = set()
        self._last_moved: Line | None = None  # the board after the engine's own move
        # Lizzie warns unless the version's second field is Leela Zero's 15 or more.
        version = f"0.17.0+zero.{importlib.metadata.version('zero-go')}"
        self._commands: dict[str, Callable[[Words], str | None]] = {
            "protocol_version": functools.partial(_constant, "2"),
            "name": functools.partial(_constant, "Zero"),
            "version": functools.partial(_constant, version),
            "known_command": self._known_command,
            "list_commands": lambda words: _constant("\n".join(self._commands), words),
            "quit": self._quit,
            **{name: getattr(self._table, name.replace("-", "_")) for name in _TABLE},
            "genmove": self._genmove,
            "reg_genmove": functools.partial(self._genmove, plays=False),
            "kgs-genmove_cleanup": functools.partial(self._genmove, capture_dead=True),
            # No bare `analyze`: Sabaki's versions disagree on the format of its win rates.
            "lz-analyze": functools.partial(self._analyze, False),
            "kata-analyze": functools.partial(self._analyze, True),
            "lz-genmove_analyze": functools.partial(self._genmove_analyze, False),
            "kata-genmove_analyze": functools.partial(self._genmove_analyze, True),
        }

    def serve(self) -> None:
        """Answers commands until `quit` or the end of the input."""
        for request in self._wire.requests():
            self._answer(request)
            if self._has_quit:
                return
            self._ponder()

    def _answer(self, request: Request) -> None:
        self._number, self._is_answer_open = request.number, False
        self._arrived, sign = request.arrived, "="
        try:
            text = self._carry_out(request) or ""
        except BrokenPipeError:
            raise
        except ZeroError as error:
            sign, text = "?", " ".join(str(error).split())
        except Exception as error:  # A bug in one command must not end the game.
            traceback.print_exc()
            sign, text = "?", f"internal error ({type(error).__name__}); --verbose shows more"
        if not self._is_answer_open:
            self._wire.write(f"{sign}{self._number} {text}\n\n")
        else:
            self._wire.write(f"{text}\n\n" if text and sign == "=" else "\n")

    def _carry_out(self, request: Request) -> str | None:
        if request.is_too_long:
            raise ZeroError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
        if request.name not in self._commands:
            raise ZeroError("unknown command")
        answer = self._commands[request.name](Words(request.arguments))
        if request.name in _NEW_GAME:
            self._engine.new_game()
        has_clock = self._table.clocks[BLACK].is_running or self._engine.config.seconds is not None
        if has_clock and request.name in _NEW_GAME + _CLOCK:
            self._announce()
            self._engine.prepare_for_clock(self._table.size)
        return answer

    def _announce(self) -> None:
        """Says why the first move on this board will be slow."""
        if (size := self._table.size) not in self._sizes_prepared:
            self._wire.notify(f"compiling the search for {size}x{size}")
            self._sizes_prepared.add(size)

    def _prepare(self) -> None:
        self._announce()
        self._engine.prepare(self._table.size)

    def _known_command(self, words: Words) -> str:
        return _constant(str(words.word("a command") in self._commands).lower(), words)

    def _quit(self, words: Words) -> None:
        words.end()
        self._has_quit = True

    def _genmove(self, words: Words, plays: bool = True, capture_dead: bool = False) -> str:
        colour = words.colour()
        words.end()
        return self._generate(colour, plays, capture_dead=capture_dead)

    def _generate(
        self,
        colour: int,
        plays: bool = True,
        capture_dead: bool = False,
        reporter: "_Reporter | None" = None,
    ) -> str:
        # The clock has run since the request came, whatever it then had to wait for.
        table, started = self._table, max(self._arrived, self._moved)
        clock = table.clocks[colour]
        if clock.is_running:
            self._engine.prepare_for_clock(table.size)
        self._prepare()
        action = self._engine.choose(
            table.line,
            colour,
            table.komi_points,
            deadline=started + clock.allowance(int(np.sum(table.line.board == 0))),
            capture_dead=capture_dead,
            restrictions=None if reporter is None else reporter.analysis.restrictions,
            watch=reporter or (lambda is_final: None),
        )
        self._moved = time.monotonic()
        if action is None:
            return "resign"
        if plays:
            table.move(colour, action)
            clock.count_move(self._moved - started)
            self._last_moved = table.line
        return vertex(action, table.size)

    def _analyze(self, is_kata: bool, words: Words) -> None:
        report = self._open_analysis(is_kata, words)
        table, session, analysis = self._table, self._engine.session, report.analysis
        self._engine.start(table.line, analysis.colour, table.komi_points, analysis.restrictions)
        session.advance()
        while not self._wire.has_input():
            if session.is_full:
                time.sleep(0.05)
            else:
                session.advance()
            report(is_final=False)
        report(is_final=True)

    def _genmove_analyze(self, is_kata: bool, words: Words) -> str:
        report = self._open_analysis(is_kata, words)
        return f"play {self._generate(report.analysis.colour, reporter=report)}"

    def _open_analysis(self, is_kata: bool, words: Words) -> "_Reporter":
        table = self._table
        analysis = Analysis.parse(words, is_kata, table.size, table.line.to_play)
        self._wire.write(f"={self._number}\n")
        self._is_answer_open = True
        self._prepare()
        ownership = None
        if "ownership" in analysis.switches:
            ownership = self._engine.ownership(table.line, analysis.colour, table.komi_points)
            ownership = ownership if analysis.colour == BLACK else -ownership
        return _Reporter(self._engine, self._wire, analysis, ownership)

    def _ponder(self) -> None:
        line, session = self._last_moved, self._engine.session
        if not self._engine.config.ponder or line is None or self._wire.has_input():
            return
        if line is self._table.line and line.move and line.move.action != line.size**2:
            self._engine.start(line, line.to_play, self._table.komi_points)
            while not self._wire.has_input() and session.visits.sum() < _PONDER_VISITS:
                session.advance()


class _Reporter:
    """Writes an `info` line when one is due."""

    def __init__(
        self, engine: Engine, wire: Wire, analysis: Analysis, ownership: np.ndarray | None
    ) -> None:
        self.analysis = analysis
        self._session, self._wire, self._ownership = engine.session, wire, ownership
        self._due = time.monotonic() + analysis.interval

    def __call__(self, is_final: bool) -> None:
        if is_final or time.monotonic() >= self._due:
            self._wire.write(self.analysis.info(self._session.candidates(), self._ownership) + "\n")
            self._due = time.monotonic() + self.analysis.interval


def _constant(answer: str, words: Words) -> str:
    words.end()
    return answer
