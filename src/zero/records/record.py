"""Game records: SGF files read into a `Line`, and games written as SGF."""

import dataclasses
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pysgf import GoNode, Move

from zero.errors import ZeroError
from zero.go.coordinates import COLOUR_LETTERS, COLOUR_NAMES, parse_colour, vertex
from zero.go.line import Line
from zero.go.position import BLACK, WHITE
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.records import sgf

MAX_MOVES = 5_000  # on the main line, where a node that adds or removes stones counts as a move
_SETUP = {"AE": 0, "AB": 1, "AW": -1}  # the value that each property puts in `Line.board`


@dataclasses.dataclass(frozen=True, eq=False)
class Record:
    """A file's first game, replayed along its main line."""

    line: Line  # the last position
    komi: float
    black: str  # The names and the result are each one printable line, or empty if not given.
    white: str
    result: str
    warnings: list[str]
    root: GoNode = dataclasses.field(repr=False)  # the whole tree, variations included

    @property
    def size(self) -> int:
        return self.line.size


def read_record(path: str | os.PathLike[str]) -> Record:
    """Reads an SGF file. Raises `ZeroError`, naming the file, if it can't be read or replayed."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return parse_record(file.read(sgf.MAX_BYTES + 1))
    except OSError as error:
        raise ZeroError(f"can't read {path}: {error.strerror or error}") from error
    except ZeroError as error:
        raise ZeroError(f"{path}: {error}") from error


def parse_record(data: bytes) -> Record:
    """Reads the bytes of an SGF file."""
    root, has_more_games = sgf.parse_tree(data)
    nodes = sgf.main_line(root)
    warnings = ["the file holds several games; only the first is read"] if has_more_games else []
    size, komi = terms(nodes, warnings)
    if lacks_handicap_stones(nodes):
        warnings.append("the record has a handicap (HA), but doesn't place its stones")
    black, white, result = (information(nodes, name) for name in ("PB", "PW", "RE"))
    return Record(_replay(nodes, size, warnings), komi, black, white, result, warnings, root)


def terms(nodes: list[GoNode], warnings: list[str]) -> tuple[int, float]:
    """Returns a main line's board size and komi. An unreadable komi adds to `warnings`."""
    game = information(nodes, "GM")
    if game not in ("", "1"):
        raise ZeroError(f"this is not a game of Go: it has GM[{game[:20]}], and Go is GM[1]")
    size = _size(information(nodes, "SZ") or "19")
    is_from_fox = "foxwq" in nodes[0].get_list_property("AP", [])
    return size, _komi(information(nodes, "KM"), is_from_fox, warnings)


def information(nodes: list[GoNode], name: str) -> str:
    """Returns a game-info property, such as `PB`, as one line with no control characters."""
    text = next((node.get_property(name) for node in nodes if name in node.properties), "")
    return "".join(letter if letter.isprintable() else "?" for letter in " ".join(text.split()))


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9})(?: ?[:x] ?(\d{1,9}))?", text)
    if not found:
        raise ZeroError(f"SZ[{text[:20]}] is not a board size")
    width, height = int(found[1]), int(found[2] or found[1])
    if width != height:
        raise ZeroError(f"the board is not square ({width}x{height})")
    if width > MAX_SIZE:
        raise ZeroError(f"board size {width} is over the limit of {MAX_SIZE}")
    if width < MIN_SIZE:
        raise ZeroError(f"board size {width} is under the limit of {MIN_SIZE}")
    return width


def _komi(text: str, is_from_fox: bool, warnings: list[str]) -> float:
    """Converts the text of `KM` to points. A record with no `KM` has a komi of 0."""
    try:
        komi = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-") or 0)
    except ValueError:
        komi = np.nan
    # Fox writes hundredths, of points (650) or of stones (375), and other programs copy them.
    if komi % 25 == 0 and (25 if is_from_fox else 250) <= komi <= 950:
        komi /= 100
        return 2 * komi if 2.5 <= komi <= 4 else komi
    if komi in (2.75, 3.25, 3.75):  # Chinese rules count stones, each worth two points.
        return 2 * komi
    if abs(komi) <= MAX_SIZE**2:
        return komi
    warnings.append(f"KM[{text[:20]}] is not a komi, and is read as 0")
    return 0.0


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


def _replay(nodes: list[GoNode], size: int, warnings: list[str]) -> Line:
    steps = [node for node in nodes if mover(node) is not None or has_setup(node)]
    if len(steps) > MAX_MOVES:
        raise ZeroError(f"the record is over the limit of {MAX_MOVES:,} moves")
    line = Line.empty(size)
    for index, node in enumerate(steps):
        if has_setup(node):
            movers = (mover(later) for later in steps[index : index + 2])
            try:
                line = _set_up(line, node, next((c for c in movers if c is not None), None))
            except ZeroError as error:
                raise ZeroError(f"before move {line.moves + 1}: {error}") from error
        if (colour := mover(node)) is not None:
            line = _play(line, node, colour, warnings)
    return line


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


def result_text(score: float) -> str:
    """Formats Black's lead as SGF does: `B+2.5`, `W+7`, or `0` for a draw."""
    return f"{'B' if score > 0 else 'W'}+{abs(score):g}" if score else "0"


def to_sgf(
    actions: Iterable[int],
    *,
    size: int,
    komi: float,
    black: str,
    white: str,
    handicap: Sequence[int] = (),
    score: float | None = None,
    result: str | None = None,
    comment: str = "",
) -> str:
    """Returns a game as SGF. Black moves first, or White if there are `handicap` stones.

    Give Black's lead as `score`, or a `result` such as `B+R` for a game that wasn't counted.
    """
    if result is None:
        result = "?" if score is None else result_text(score)
    root = node = _root(size, komi, black, white, result, comment)
    _add_handicap(root, handicap)
    for number, action in enumerate(actions, start=bool(handicap)):
        letter = COLOUR_LETTERS[WHITE if number % 2 else BLACK]
        node = GoNode(parent=node, properties={letter: point_text(action, size)})
    return sgf.tree_text(root)


def line_to_sgf(line: Line, comments: Sequence[str], **game_info: Any) -> str:
    """Returns a line as SGF, with its setup stones and one of `comments` for each step.

    `game_info` gives `komi`, `black`, `white`, `result`, `comment` and optionally `rules`.
    """
    root = node = _root(line.size, **game_info)
    lines = list(line.backwards())[::-1]
    for (before, after), comment in zip(itertools.pairwise(lines), comments, strict=True):
        board, is_changed = after.board.ravel(), (after.board != before.board).ravel()
        if after.move is not None:
            move = {COLOUR_LETTERS[after.move.colour]: point_text(after.move.action, line.size)}
            node = GoNode(parent=node, properties=move | {"C": [comment] if comment else []})
        elif before is lines[0] and after.to_play == WHITE and board.min() == 0 < board.max():
            _add_handicap(root, np.flatnonzero(board).tolist())
        else:
            node = root if before is lines[0] else GoNode(parent=node)
            node.set_property("PL", COLOUR_LETTERS[after.to_play])
            for name, stone in _SETUP.items():
                points = np.flatnonzero(is_changed & (board == stone)).tolist()
                node.set_property(name, [point_text(point, line.size) for point in points])
    return sgf.tree_text(root)


def _root(
    size: int,
    komi: float,
    black: str,
    white: str,
    result: str,
    comment: str,
    rules: str = "Tromp-Taylor",
) -> GoNode:
    return GoNode(
        properties={
            "GM": 1,
            "FF": 4,
            "CA": "UTF-8",
            "SZ": size,
            "KM": f"{komi:g}",
            "RU": [rules] if rules else [],
            "PB": black,
            "PW": white,
            "RE": [result] if result else [],
            "HA": [],
            "AB": [],
            "C": [comment] if comment else [],
        }
    )


def _add_handicap(root: GoNode, points: Sequence[int]) -> None:
    root.set_property("HA", [len(points)] if points else [])
    root.set_property("AB", [point_text(point, root.board_size[0]) for point in points])
