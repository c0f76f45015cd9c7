"""Reads a game record, and replays its nodes as a `Line`."""

import dataclasses
import os
from collections.abc import Iterator

import numpy as np
from pysgf import GoNode, Move

from zero.errors import ZeroError
from zero.go.coordinates import COLOUR_LETTERS, COLOUR_NAMES, parse_colour, vertex
from zero.go.line import Line
from zero.go.position import WHITE
from zero.go.rule_sets import RuleSet
from zero.records import sgf
from zero.records.terms import Terms, information, terms_of

MAX_MOVES = 5_000  # on the main line, where a node that adds or removes stones counts as a move
_SETUP = {"AE": 0, "AB": 1, "AW": -1}  # the value that each property puts in `Line.board`


@dataclasses.dataclass(frozen=True, eq=False)
class Record:
    """A file's first game, replayed along its main line."""

    line: Line  # the last position
    terms: Terms
    black: str  # The names and the result are each one printable line, or empty if not given.
    white: str
    result: str
    warnings: list[str]
    root: GoNode = dataclasses.field(repr=False)  # the whole tree, variations included

    @property
    def size(self) -> int:
        return self.line.size

    @property
    def komi(self) -> float:
        return self.terms.komi


def read_record(
    path: str | os.PathLike[str], rules: RuleSet | None = None, unstated: RuleSet | None = None
) -> Record:
    """Reads an SGF file. Raises `ZeroError`, naming the file, if it can't be read or replayed."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return parse_record(file.read(sgf.MAX_BYTES + 1), rules, unstated)
    except OSError as error:
        raise ZeroError(f"can't read {path}: {error.strerror or error}") from error
    except ZeroError as error:
        raise ZeroError(f"{path}: {error}") from error


def parse_record(
    data: bytes, rules: RuleSet | None = None, unstated: RuleSet | None = None
) -> Record:
    """`rules` and `unstated` are as for `terms_of`."""
    root, has_more_games = sgf.parse_tree(data)
    nodes = sgf.main_line(root)
    warnings = ["the file holds several games; only the first is read"] if has_more_games else []
    terms = terms_of(nodes, warnings, rules, unstated)
    if lacks_handicap_stones(nodes):
        warnings.append("the record has a handicap (HA), but doesn't place its stones")
    black, white, result = (information(nodes, name) for name in ("PB", "PW", "RE"))
    *_, line = replay(nodes, Line.empty(terms.size, terms.rules), warnings)
    return Record(line, terms, black, white, result, warnings, root)


def mover(node: GoNode) -> int | None:
    """Returns the colour that moves in a node, or None if the node has no move."""
    return next((c for c, letter in COLOUR_LETTERS.items() if letter in node.properties), None)


def has_setup(node: GoNode) -> bool:
    return changes_stones(node) or "PL" in node.properties


def changes_stones(node: GoNode) -> bool:
    return not _SETUP.keys().isdisjoint(node.properties)


def lacks_handicap_stones(nodes: list[GoNode]) -> bool:
    first = next(
        (node for node in nodes if "AB" in node.properties or mover(node) is not None), None
    )
    is_white_first = first is not None and "AB" not in first.properties and mover(first) == WHITE
    return is_white_first and information(nodes, "HA") not in ("", "0", "1")


def replay(nodes: list[GoNode], line: Line, warnings: list[str]) -> Iterator[Line]:
    """Yields the position at each node, from the `line` before the first."""
    steps = [node for node in nodes if mover(node) is not None or has_setup(node)]
    if len(steps) > MAX_MOVES:
        raise ZeroError(f"the record is over the limit of {MAX_MOVES:,} moves")
    following = dict(zip(steps, map(mover, steps[1:]), strict=False))
    for node in nodes:
        line = enter(node, line, following.get(node), warnings)
        yield line


def enter(node: GoNode, line: Line, next_mover: int | None, warnings: list[str]) -> Line:
    """The line after a node's setup and move. `next_mover` plays in the node after it."""
    colour = mover(node)
    if has_setup(node):
        try:
            line = _set_up(line, node, next_mover if colour is None else colour)
        except ZeroError as error:
            raise ZeroError(f"before move {line.moves + 1}: {error}") from error
    return line if colour is None else _play(line, node, colour, warnings)


def set_stones(board: np.ndarray, node: GoNode) -> None:
    """Applies a node's setup properties to `board`, int[size, size] as in `Line.board`."""
    for name, stone in _SETUP.items():
        # Some programs write a list of points as one value, with commas.
        for points in ",".join(node.get_list_property(name, [])).replace(",", " ").split():
            first, _, last = points.partition(":")  # Two corners stand for their rectangle.
            rows, columns = zip(
                *(_point(p, len(board)) for p in (first, last or first)), strict=True
            )
            board[min(rows) : max(rows) + 1, min(columns) : max(columns) + 1] = stone


def _set_up(line: Line, node: GoNode, next_mover: int | None) -> Line:
    board = line.board
    set_stones(board, node)
    if turn := node.get_property("PL", "").strip():
        to_play = parse_colour({"1": "B", "2": "W"}.get(turn, turn))  # Old files have numbers.
    elif next_mover is not None:
        to_play = next_mover
    else:
        is_handicap = line.moves == 0 and board.min() == 0 < board.max()
        to_play = WHITE if is_handicap else line.to_play
    is_unchanged = to_play == line.to_play and np.array_equal(board, line.board)
    return line if is_unchanged else line.set_up(board, to_play)


def _play(line: Line, node: GoNode, colour: int, warnings: list[str]) -> Line:
    label = f"move {line.moves + 1} ({COLOUR_NAMES[colour]})"
    try:
        action = action_of(node, line.size)
        after = line.play(colour, action)
    except ZeroError as error:
        raise ZeroError(f"{label} is impossible: {error}") from error
    if line.retakes_ko(colour, action):
        warnings.append(f"{label} retakes the ko at {vertex(action, line.size)} at once")
    return after


def action_of(node: GoNode, size: int) -> int:
    """Returns the action that a node plays. The node must have a move."""
    text, *others = node.get_list_property("B", []) + node.get_list_property("W", [])
    if others:
        raise ZeroError("two moves share a node: a semicolon is missing")
    if text.strip().lower() in ("", "tt", "pass"):
        return size * size
    row, column = _point(text.strip(), size)
    return row * size + column


def _point(text: str, size: int) -> tuple[int, int]:
    """Returns the row and column of an SGF point, whose two letters give the column first."""
    indices = [ord(letter) - ord("a") for letter in text[:3].lower()]
    if len(indices) != 2 or not all(0 <= index < size for index in indices):
        raise ZeroError(f"{text[:20]!r} is not a point on a {size}x{size} board")
    return indices[1], indices[0]


def point_text(action: int, size: int) -> str:
    """Formats an action as SGF does: `pd`, or the empty string for a pass."""
    row, column = divmod(int(action), size)
    return Move(None if row == size else (column, size - 1 - row)).sgf((size, size))
