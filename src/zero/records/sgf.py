"""Reads SGF into a tree of pysgf nodes, and writes it back. This module knows no rules of Go."""

import re
from collections.abc import Iterator

import chardet
from pysgf import GoGame, GoNode, ParseError

from zero.errors import ZeroError

MAX_BYTES = 8_000_000
MAX_PROPERTY = 500_000  # characters
MAX_NESTING = 5_000  # OGS opens a parenthesis at each move.
MAX_NODES = 200_000
MAX_VARIATIONS = 1_000  # from one node; pysgf takes quadratic time to write them

_CHARSET = re.compile(rb"CA\[(?!(?i:utf-?8))([\w-]{1,40})\]")  # UTF-8 shows itself.
_ASCII_PROPERTY = re.compile(rb";?[A-Z]{1,2}(?:\[[ -\\^-~\s]{0,200}+\])++\s*+")
_GIB = re.compile(r"\s*\\HS")
_NGF = re.compile(r"(?!\s*+\(\s*+;).*\n\s*\d\d?\s*\n(?:.*\n){5,14}\s*PM[A-Z]{2}[BW]")
_NGF_TERMS = re.compile(r"(?:.*\n){5} *\d *\n.*\n *-?\d{1,3}(?:\.\d*)? *\n")
# Prose may come first, with parentheses of its own. The Nihon Ki-in omits the first semicolon.
_GAME_START = re.compile(r"\A\s*+\(\s*+;|\(\s*+(;[\s;]*+[A-Za-z]++\s*+|[A-Z]{2})\[")
_NEXT_START = re.compile(r"\(\s*+(;|[A-Z]{2}\[)")  # So that even a game that starts badly is seen.
# A node is a game's root if it has one of the properties that describe a whole game.
_OF_A_GAME = "GM|FF|SZ|CA|AP|ST|AN|BR|BT|CP|DT|EV|GC|GN|HA|KM|OT|PB|PC|PW|RE|RO|RU|SO|TM|US|WR|WT"
_ROOT_START = re.compile(
    rf"(?=\(\s*+;(?:\s*+[A-Z]++(?:\[[^\[\]]*+\])++){{0,8}}?\s*+(?:{_OF_A_GAME})\[)"
)
_MOVE = re.compile(r";\s*+[BW]\[[a-z]{2}\]")
_BRACKET = re.compile(r"[()]|\[(?:[^\]\\]++|\\.)*+\]?", re.DOTALL)
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html|head|body|\?xml)", re.IGNORECASE)
_VALUE = re.compile(r"\[((?:[^\]\\]++|\\.)*+)\]", re.DOTALL)
_TOKEN = re.compile(r"\s*+(?:[();]|(\w++)((?:\s*+\[(?:[^\]\\]++|\\.)*+\])++))", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r\n|\n\r|[\r\n]|(.))")  # An escaped line break stands for nothing.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def parse_tree(data: bytes) -> tuple[GoNode, bool]:
    """Returns the root of the first game, and whether more games follow it."""
    text, start = _first_game(data)
    root, end = _parse_game(text, start)
    return root, _GAME_START.search(text, end) is not None


def parse_trees(data: bytes) -> Iterator[GoNode | ZeroError]:
    """Yields the root of each game in a file, or the error that makes that game unreadable."""
    try:
        text, start = _first_game(data)
    except ZeroError as error:
        yield error
        return
    for game, begins in _games_from(text, start, between=0):
        if isinstance(game, ZeroError) and begins is not None:
            # After an error the parentheses are unreliable, so find later games by their roots.
            first, *others = _ROOT_START.split(text[begins + 1 :])
            yield game
            for part in (first[_closing(text[begins] + first, 0) - 1 :], *others):
                yield from (game for game, _ in _games_from(part, 0, between=None))
            return
        yield game


def _games_from(
    text: str, offset: int, between: int | None
) -> Iterator[tuple[GoNode | ZeroError, int | None]]:
    """Each game, and the offset at which it begins, which is None if its start is damaged.

    `between` is where the text before the first game begins, unless that is a bad game's rest.
    """
    while True:
        start = _NEXT_START.search(text, offset)
        if between is not None and _MOVE.search(
            text, between, start.start() if start else len(text)
        ):
            yield ZeroError("there are moves outside any game, whose start may be damaged"), None
        if not start:
            return
        try:
            root, offset = _parse_game(text, start.start())
            if _ROOT_START.search(text, start.end(), offset):
                _check_not_truncated(root)
        except ZeroError as error:
            yield error, start.start()
            offset, between = _closing(text, start.start()), None
        else:
            yield root, start.start()
            between = offset


def _closing(text: str, offset: int) -> int:
    """The end of the parenthesis that opens at `offset`, whatever lies inside it."""
    depth = 0
    for bracket in _BRACKET.finditer(text, offset):
        depth += {"(": 1, ")": -1}.get(bracket[0], 0)
        if not depth:
            return bracket.end()
    return len(text)


def _check_not_truncated(root: GoNode) -> None:
    """Detects a game that was cut off inside a value, which then holds the next game's start."""
    values = (each for node in main_line(root) for row in node.properties.values() for each in row)
    if any(_ROOT_START.search(value.rpartition("]")[2]) for value in values):
        raise ZeroError("the record is cut off where the next begins")


def _first_game(data: bytes) -> tuple[str, int]:
    """Returns the file's text, and the offset at which its first game starts."""
    if len(data) > MAX_BYTES:
        raise ZeroError(f"the file is over the limit of {MAX_BYTES // 10**6} MB")
    text = _as_sgf(_decode(data))
    if _WEB_PAGE.match(text):
        raise ZeroError("this is a web page (HTML), not an SGF game record")
    start = _GAME_START.search(text)
    if not start or "\0" in text[: start.start()]:  # A picture may hold a start by chance.
        raise ZeroError("this is not an SGF game record" if text.strip() else "the file is empty")
    return text, start.start()


def _decode(data: bytes) -> str:
    """Lets chardet choose the encoding, and passes on the one that the record declares in `CA`.

    chardet reads HTML's declaration but not SGF's, and it overrules one that the bytes contradict,
    as after an editor's conversion to UTF-8. It isn't shown the moves, which would drown a name.
    """
    charset = _CHARSET.search(data)
    declaration = b'<meta charset="%s">' % charset[1] if charset else b""
    found = chardet.detect(
        declaration + _ASCII_PROPERTY.sub(b"", data),
        encoding_era=chardet.EncodingEra.ALL if charset else chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=MAX_BYTES,
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def _as_sgf(text: str) -> str:
    """Converts Tygem's GIB and WBaduk's NGF. Any other text stays as it is."""
    lines = re.sub(r"\r\n?", "\n", text)
    try:
        if _GIB.match(lines):
            _check_limit(lines.count("\n"), MAX_NESTING * 2, "lines")
            root = GoGame.parse_gib(lines)
            if komi := re.search(r"GONGJE:(\d{1,4}),", text):  # pysgf leaves out a komi of 0.
                root.set_property("KM", int(komi[1]) / 10)
            return root.sgf()
        if _NGF.match(lines[:MAX_PROPERTY]):
            _check_limit(lines.count("\n"), MAX_NESTING * 2, "lines")
            if not _NGF_TERMS.match(lines):  # pysgf would take it for an even game of 19x19.
                raise ParseError("its handicap or its komi is not a number")
            return GoGame.parse_ngf(f"title{lines}").sgf()  # pysgf strips an empty first line.
    except (ParseError, IndexError) as error:
        raise ZeroError(f"this GIB or NGF record is damaged: {str(error)[:80]!r}") from error
    return text


def _parse_game(text: str, offset: int) -> tuple[GoNode, int]:
    """Parses the game that starts at `offset`, and returns its root and the offset of its end.

    pysgf's parser can't serve. It overflows the stack on OGS's records, which nest every move,
    takes quadratic time, splits a comment that holds `] [`, and overwrites Fox's komi.
    """
    node = above_root = GoNode()
    forks: list[GoNode] = []  # where each open parenthesis branched off
    nodes = 0
    while token := _TOKEN.match(text, offset, offset + MAX_PROPERTY):
        offset, name, symbol = token.end(), token[1], token[0][-1]
        if symbol == "(":
            forks.append(node)
            _check_limit(len(forks), MAX_NESTING, "levels of nesting")
        elif symbol == ")":
            node = forks.pop()
            if not forks:
                root = above_root.children[0]
                root.parent = None
                return root, offset
        elif symbol == ";" or node is forks[-1]:
            _check_limit(nodes := nodes + 1, MAX_NODES, "nodes")
            _check_limit(len(node.children) + 1, MAX_VARIATIONS, "variations from one node")
            node = GoNode(parent=node)
        if name:
            values = [_ESCAPE.sub(r"\1", value) for value in _VALUE.findall(token[2])]
            # pysgf drops lower-case letters, to read `SiZe` as `SZ`, which would erase `sz`.
            node.add_list_property(name.upper() if name.islower() else name, values)
    raise ZeroError(_syntax_error(text, offset))


def _syntax_error(text: str, offset: int) -> str:
    rest = text[offset:].lstrip()
    if ")" not in rest:
        return "the record is cut off before its closing parenthesis"
    line_number = text.count("\n", 0, len(text) - len(rest)) + 1
    cause = f"line {line_number} is not valid SGF at {rest[:20]!r}"
    if len(text) > MAX_PROPERTY:
        cause += f", or has a property over the limit of {MAX_PROPERTY:,} characters"
    return cause


def _check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ZeroError(f"the record is over the limit of {limit:,} {things}")


def main_line(root: GoNode) -> list[GoNode]:
    """Returns the nodes reached by taking the first variation at every fork."""
    nodes = [root]
    while nodes[-1].children:
        nodes.append(nodes[-1].children[0])
    return nodes


def tree_text(root: GoNode) -> str:
    """Returns the tree as SGF that is valid UTF-8, whatever its names and comments hold."""
    root.set_property("CA", "UTF-8")
    return _NOT_TEXT.sub("\N{REPLACEMENT CHARACTER}", root.sgf()) + "\n"
