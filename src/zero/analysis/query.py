"""Reads one query of the protocol, and checks all of it before anything is searched."""

import contextlib
import dataclasses
import math
import re
from collections.abc import Iterator
from typing import Any, Self

from zero.engine.restrictions import Restrictions
from zero.engine.session import MAX_VISITS
from zero.errors import ZeroError
from zero.go import rule_sets
from zero.go.coordinates import parse_colour, parse_vertex
from zero.go.line import Line
from zero.go.position import BLACK, WHITE
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.records import MAX_MOVES

Json = dict[str, Any]
_VIEWPOINTS = {"BLACK": BLACK, "WHITE": WHITE, "SIDETOMOVE": None}
_SHORTEST_INTERVAL = 0.05  # seconds between two reports


class FieldError(ZeroError):
    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause)
        self.field = field


@dataclasses.dataclass(frozen=True)
class Turn:
    """One position to analyse."""

    number: int
    line: Line
    colour: int  # to move
    priority: float


@dataclasses.dataclass(frozen=True)
class Query:
    id: str
    turns: list[Turn]
    komi: float
    visits: int
    seconds: float  # for each turn
    report_interval: float
    restrictions: Restrictions
    viewpoint: int | None  # the colour whose figures are reported; None is the side to move
    longest_line: int
    wants_ownership: bool
    wants_policy: bool

    @classmethod
    def parse(cls, given: Json, visits: int, only_size: int | None) -> Self:
        """`visits` are those of a query that names none."""
        fields, overrides = _Fields(given), _Fields(_Fields(given).of("overrideSettings", dict, {}))
        size = _size(fields, only_size)
        with _about("rules"):
            rules = rule_sets.from_katago(given.get("rules"))
        with _about("whiteHandicapBonus"):
            if "whiteHandicapBonus" in given:
                bonus = {"whiteHandicapBonus": given["whiteHandicapBonus"]}
                rules = rule_sets.from_katago(rule_sets.to_katago(rules) | bonus)
        visits = overrides.of("maxVisits", int, fields.of("maxVisits", int, visits, low=1), low=1)
        viewpoint = overrides.of("reportAnalysisWinratesAs", str, "BLACK").upper()
        if viewpoint not in _VIEWPOINTS:
            raise FieldError("overrideSettings", f"win rates are for {', '.join(_VIEWPOINTS)}")
        interval = fields.of("reportDuringSearchEvery", float, math.inf, low=0)
        return cls(
            id=given["id"],
            turns=_turns(fields, Line.empty(size, rules)),
            komi=fields.of("komi", float, 6.5 if rules.counts_territory else 7.5),
            visits=min(visits, MAX_VISITS),
            seconds=overrides.of("maxTime", float, math.inf, low=0),
            report_interval=max(_SHORTEST_INTERVAL, interval),
            restrictions=_restrictions(fields, size),
            viewpoint=_VIEWPOINTS[viewpoint],
            longest_line=1 + fields.of("analysisPVLen", int, 15, low=0),
            wants_ownership=fields.of("includeOwnership", bool, False),
            wants_policy=fields.of("includePolicy", bool, False),
        )


class _Fields:
    def __init__(self, given: Json) -> None:
        self._given = given

    def of(self, name: str, kind: type, default: Any = None, low: float = -1e9) -> Any:
        """A field with no default is required."""
        if (value := self._given.get(name)) is None:
            if default is None:
                raise FieldError(name, "this field is required")
            return default
        if type(value) not in ((int, float) if kind is float else (kind,)):
            raise FieldError(name, f"it must be {_KINDS[kind]}")
        if kind in (int, float) and not low <= value < 1e30:
            raise FieldError(name, f"it must be at least {low:g}, and finite")
        return value


_KINDS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "a string",
    list: "a list",
    dict: "an object",
}


@contextlib.contextmanager
def _about(field: str) -> Iterator[None]:
    try:
        yield
    except ZeroError as error:
        raise FieldError(field, str(error)) from None


def _size(fields: _Fields, only_size: int | None) -> int:
    size = fields.of("boardXSize", int)
    if fields.of("boardYSize", int) != size:
        raise FieldError("boardYSize", "the board must be square")
    if not MIN_SIZE <= size <= MAX_SIZE or only_size not in (None, size):
        sizes = only_size or f"from {MIN_SIZE} to {MAX_SIZE}"
        raise FieldError("boardXSize", f"this model plays boards of size {sizes}")
    return size


def _action(text: Any, size: int) -> int:
    """From a GTP vertex, or from `(x,y)` counted from the top left."""
    pair = re.fullmatch(r"\( ?(\d\d?) ?, ?(\d\d?) ?\)", str(text))
    if pair and max(int(pair[1]), int(pair[2])) < size:
        return int(pair[2]) * size + int(pair[1])
    return parse_vertex(str(text), size)


def _moves(fields: _Fields, name: str, size: int, default: Any = None) -> list[tuple[int, int]]:
    pairs = fields.of(name, list, default)
    if len(pairs) > MAX_MOVES:
        raise FieldError(name, f"it is over the limit of {MAX_MOVES:,} moves")
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise FieldError(name, 'each must be a colour and a point, as in ["B", "Q16"]')
    with _about(name):
        return [(parse_colour(str(colour)), _action(point, size)) for colour, point in pairs]


def _turns(fields: _Fields, line: Line) -> list[Turn]:
    size, board = line.size, line.board
    stones, moves = _moves(fields, "initialStones", size, []), _moves(fields, "moves", size)
    with _about("initialStones"):
        for colour, point in stones:
            if point == size**2:
                raise ZeroError("a pass is no stone")
            board.flat[point] = 1 if colour == BLACK else -1
    with _about("initialPlayer"):
        is_handicap = board.min() == 0 and board.sum() > 1
        first = parse_colour(fields.of("initialPlayer", str, "W" if is_handicap else "B"))
    with _about("initialStones"):
        lines = [line.set_up(board, first) if stones or first == WHITE else line]
    for number, (colour, action) in enumerate(moves):
        try:
            lines.append(lines[-1].play(colour, action))
        except ZeroError as error:
            raise FieldError("moves", f"Illegal move {number}: {error}") from None
    colours = [colour for colour, _ in moves] + [lines[-1].to_play]

    numbers = fields.of("analyzeTurns", list, [len(moves)])
    if not numbers or not all(type(each) is int and 0 <= each <= len(moves) for each in numbers):
        raise FieldError("analyzeTurns", f"it must list turns from 0 to {len(moves)}")
    priorities = fields.of("priorities", list, [fields.of("priority", int, 0)] * len(numbers))
    if len(priorities) != len(numbers) or any(type(each) is not int for each in priorities):
        raise FieldError("priorities", "it must have a whole number for each turn")
    by_number = dict(zip(numbers, priorities, strict=True))
    return [Turn(n, lines[n], colours[n], priority) for n, priority in by_number.items()]


def _restrictions(fields: _Fields, size: int) -> Restrictions:
    found = Restrictions.none(size)
    kinds = ("allowMoves", Restrictions.allowing), ("avoidMoves", Restrictions.avoiding)
    for name, restrict in kinds:
        for entry in fields.of(name, list, []):
            with _about(name):
                if not isinstance(entry, dict):
                    raise ZeroError("each must be an object with player, moves and untilDepth")
                parts = _Fields(entry)
                colour, depth = parse_colour(parts.of("player", str)), parts.of("untilDepth", int)
                actions = [_action(each, size) for each in parts.of("moves", list)]
                found = restrict(found, colour, actions, depth)
    return found
