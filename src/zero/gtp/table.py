"""The game that a GTP controller keeps: board, komi, rules and clocks, and their commands."""

import json
import os
import re

import numpy as np

from zero import records
from zero.engine.clock import Clock, TimeControl
from zero.engine.count import chains
from zero.engine.engine import Engine
from zero.errors import ZeroError
from zero.go import handicap, rule_sets
from zero.go.coordinates import vertex
from zero.go.diagram import diagram
from zero.go.line import Line
from zero.go.position import BLACK, WHITE
from zero.go.rule_sets import RuleSet
from zero.gtp.words import Words
from zero.limits import MAX_SIZE, MIN_SIZE


class Table:
    """Each method that takes `Words` is the command of its name, and returns its answer."""

    def __init__(self, engine: Engine, rules: RuleSet | None) -> None:
        self._engine, only_size = engine, engine.only_size
        self._chosen_rules = rules  # by the user or the controller. A record's last for its game.
        self._sizes = [only_size] if only_size else range(MIN_SIZE, MAX_SIZE + 1)
        self.size = self._sizes[-1]
        self.komi_points = 7.5
        self._control: TimeControl | None = None
        self._line: Line | None = None
        self._set_time(None)

    @property
    def line(self) -> Line:
        # Made on demand, because it compiles.
        self._line = self._line or Line.empty(self.size, self._chosen_rules or rule_sets.CHINESE)
        return self._line

    def _start_game(self, line: Line | None) -> None:
        self._line = line
        self._set_time(self._control)

    def _set_time(self, control: TimeControl | None) -> None:
        self._control = control
        self.clocks = {BLACK: Clock(control), WHITE: Clock(control)}

    def move(self, colour: int, action: int) -> None:
        self._line = self.line.play(colour, action)

    def boardsize(self, words: Words) -> None:
        size = words.integer("the size")
        words.end()
        if size not in self._sizes:
            raise ZeroError("unacceptable size")
        self.size = size
        self._start_game(None)

    def clear_board(self, words: Words) -> None:
        words.end()
        self._start_game(None)

    def komi(self, words: Words) -> None:
        komi = words.number("komi")
        words.end()
        self.komi_points = komi

    def _set_rules(self, rules: RuleSet) -> None:
        self._chosen_rules, self._line = rules, self._line and self._line.under(rules)

    def kata_set_rules(self, words: Words) -> None:
        """A name, or KataGo's JSON object."""
        text = " ".join([words.word("the rules"), *words.rest()])
        try:
            given = json.loads(text) if text.startswith(("{", '"')) else text
        except (ValueError, RecursionError):
            raise ZeroError("the rules are not valid JSON") from None
        self._set_rules(rule_sets.from_katago(given))

    kgs_rules = kata_set_rules

    def kata_get_rules(self, words: Words) -> str:
        words.end()
        return json.dumps(rule_sets.to_katago(self.line.rules), separators=(",", ":"))

    def cgos_opponent_name(self, words: Words) -> None:
        """Only CGOS's client sends this, and that server counts every stone as alive."""
        words.rest()
        self._set_rules(rule_sets.TROMP_TAYLOR)

    def play(self, words: Words) -> None:
        colour, action = words.colour(), words.vertex(self.size)
        words.end()
        try:
            self.move(colour, action)
        except ZeroError:
            raise ZeroError("illegal move") from None

    def undo(self, words: Words) -> None:
        words.end()
        if self.line.move is None:
            raise ZeroError("cannot undo")
        self._line = self.line.previous

    def fixed_handicap(self, words: Words) -> str:
        return self._choose_handicap(words, most=handicap.most_fixed(self.size))

    def place_free_handicap(self, words: Words) -> str:
        return self._choose_handicap(words, most=self.size**2 - 1)

    def _choose_handicap(self, words: Words, most: int) -> str:
        stones = words.integer("the number of stones")
        words.end()
        if not 2 <= stones <= most:
            raise ZeroError("invalid number of stones")
        points = handicap.handicap_points(self.size, stones)
        self._place_handicap(points)
        return " ".join(vertex(point, self.size) for point in points)

    def set_free_handicap(self, words: Words) -> None:
        points, passing = [], self.size**2
        while words:
            points.append(words.vertex(self.size))
        # GTP asks for two at least, but Sabaki sends whatever a record has.
        if not 1 <= len(set(points)) == len(points) < passing or passing in points:
            raise ZeroError("bad vertex list")
        self._place_handicap(points)

    def _place_handicap(self, points: list[int]) -> None:
        board = self.line.board
        if board.any():
            raise ZeroError("board not empty")
        board.flat[points] = 1
        self._line = self.line.set_up(board, WHITE)

    def loadsgf(self, words: Words) -> None:
        """`FILE [N]` stops before move N. The file's name may hold spaces."""
        parts = [words.word("a file"), *words.rest()]
        has_number = len(parts) > 1 and re.fullmatch("[0-9]{1,10}", parts[-1])
        moves = max(0, int(parts.pop()) - 1) if has_number else records.MAX_MOVES
        path = os.path.expanduser(" ".join(parts))
        if not os.path.isfile(path):  # Reading a pipe could wait for ever.
            raise ZeroError(f"cannot load file: there is no file {path[:200]!r}")
        try:
            record = records.read_record(path, unstated=self._chosen_rules)
        except ZeroError as error:
            raise ZeroError(f"cannot load file: {error}") from None
        if record.size not in self._sizes:
            raise ZeroError(f"cannot load file: this model plays only {self.size}x{self.size}")
        self.size, self.komi_points = record.size, record.komi
        self._start_game(next(line for line in record.line.backwards() if line.moves <= moves))

    def showboard(self, words: Words) -> str:
        words.end()
        return "\n" + diagram(self.line)

    def final_score(self, words: Words) -> str:
        words.end()
        counted = self._engine.count(self.line, self.komi_points)
        return records.result_text(counted.final_score(self.komi_points))

    def final_status_list(self, words: Words) -> str:
        """A line for each chain."""
        status = words.choice("the status", ("alive", "dead", "seki"))
        words.end()
        counted, board = self._engine.count(self.line, self.komi_points), self.line.board
        dead = counted.dead & (not self.line.rules.all_stones_live)
        stones = {"dead": dead, "seki": counted.seki, "alive": ~dead & ~counted.seki}
        return "\n".join(
            " ".join(vertex(point, self.size) for point in np.flatnonzero(chain).tolist())
            for chain in chains(board * stones[status])
        )

    def time_settings(self, words: Words) -> None:
        main, period = words.number("main time", low=0), words.number("the period", low=0)
        stones = words.integer("the number of stones")
        words.end()
        # GTP writes "no limit" as a period without stones. GUIs also write it as no time at all.
        has_limit = stones > 0 if period else main > 0
        self._set_time(TimeControl(main, period, max(1, stones)) if has_limit else None)

    def kgs_time_settings(self, words: Words) -> None:
        system = words.choice("the system", ("none", "absolute", "byoyomi", "canadian"))
        if system == "canadian":
            return self.time_settings(words)
        control = None if system == "none" else TimeControl(words.number("main time", low=0))
        if control and system == "byoyomi":
            period, periods = words.number("the period", low=0), words.integer("the periods")
            control = TimeControl(control.main, period if periods else 0, is_japanese=True)
        words.end()
        self._set_time(control)

    def time_left(self, words: Words) -> None:
        colour, seconds = words.colour(), words.number("the time")
        stones = words.integer("the number of stones")
        words.end()
        # Some controllers report zeros in a game that has no clock.
        if self.clocks[colour].is_running or seconds > 0:
            self.clocks[colour].set(seconds, stones)
