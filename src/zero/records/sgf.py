"""SGF as a tree of pysgf nodes, from bytes and back to text. Knows nothing of the rules."""

import re
from collections.abc import Iterator

import chardet
from chardet.registry import lookup_encoding
from pysgf import GoGame, GoNode

from zero.errors import ZeroError

MAX_BYTES = 8_000_000
MAX_PROPERTY = 500_000  # Characters. pysgf's pattern takes 300 bytes of memory for each.
MAX_NESTING = 5_000  # OGS opens a parenthesis at each move.
MAX_NODES = 200_000
MAX_VARIATIONS = 1_000  # From one node. pysgf's time to write them grows with their square.

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_USUAL_CODE_PAGES = ("gb18030", "big5", "cp932", "cp949", "cp1252")
_CHARSET = re.compile(rb"CA\[([\w-]{1,40})\]")
# Prose may come first, with parentheses of its own. The Nihon Ki-in omits the first semicolon.
_GAME_START = re.compile(r"\A\s*+\(\s*+;|\(\s*+(;[\s;]*+[A-Za-z]++\s*+|[A-Z]{2})\[")
_ROOT_START = re.compile(r"(?=\(\s*+;\s*+(?:GM|FF|SZ|CA|AP|EV|GN|DT|PB|PW|KM)\[)")
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html|head|body|\?xml)", re.IGNORECASE)
_VALUE = re.compile(r"\[((?:[^\]\\]++|\\.)*+)\]", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r\n|\n\r|[\r\n]|(.))")  # An escaped line break stands for nothing.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def parse_tree(data: bytes) -> tuple[GoNode, bool]:
    """The root of the first game, and whether more games follow it."""
    text, start = _first_game(data)
    root, end = _link_nodes(text, start)
    return root, _GAME_START.search(text, end) is not None


def parse_trees(data: bytes) -> Iterator[GoNode | ZeroError]:
    """The root of each game, or what is wrong with it."""
    try:
        text, start = _first_game(data)
    except ZeroError as error:
        yield error
        return
    yield from _games_from(text, start)


def _games_from(text: str, offset: int) -> Iterator[GoNode | ZeroError]:
    while start := _GAME_START.search(text, offset):
        try:
            root, offset = _link_nodes(text, start.start())
            if _ROOT_START.search(text, start.end(), offset):
                _refuse_a_swallowed_game(root)
        except ZeroError as error:
            # Parentheses no longer say where a game ends, but a root's properties do.
            _, *others = _ROOT_START.split(text[start.start() + 1 :])
            yield error
            for other in others:
                yield from _games_from(other, 0)
            return
        yield root


def _refuse_a_swallowed_game(root: GoNode) -> None:
    """A game that is cut off inside a value runs on into the next game's first property."""
    values = (each for node in main_line(root) for row in node.properties.values() for each in row)
    if any(_ROOT_START.search(value.rpartition("]")[2]) for value in values):
        raise ZeroError("the record is cut off where the next begins")


def _first_game(data: bytes) -> tuple[str, int]:
    """The file's text, and where its first game starts."""
    if len(data) > MAX_BYTES:
        raise ZeroError(f"the file is over the limit of {MAX_BYTES // 10**6} MB")
    text = _decode(data)
    if _WEB_PAGE.match(text):
        raise ZeroError("this is a web page (HTML), not an SGF game record")
    start = _GAME_START.search(text)
    if not start:
        raise ZeroError("this is not an SGF game record" if text.strip() else "the file is empty")
    return text, start.start()


def _decode(data: bytes) -> str:
    """`CA` only narrows chardet's choice, since it outlives an editor's conversion to Unicode."""
    charset = _CHARSET.search(data)
    declared = lookup_encoding(charset[1].decode()) if charset else None
    code_pages = [declared] if declared and declared not in _UNICODE else _USUAL_CODE_PAGES
    choices = [*_UNICODE, *code_pages]
    found = chardet.detect(
        data,
        include_encodings=choices,
        no_match_encoding=choices[-1],
        prefer_superset=True,
        max_bytes=MAX_BYTES,
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def _link_nodes(text: str, offset: int) -> tuple[GoNode, int]:
    """Links pysgf's tokens into a tree, and says where that ends.

    pysgf's own loop recurses at each parenthesis, copies the rest of the text at each token, and
    splits a comment that holds `] [`.
    """
    node = above_root = GoNode()
    forks: list[GoNode] = []  # where each open parenthesis branched off
    nodes = 0
    while token := GoGame.SGFPROP_PAT.match(text, offset, offset + MAX_PROPERTY):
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
            # pysgf drops small letters, as in the old `SiZe`, and would leave nothing of `sz`.
            node.add_list_property(name.upper() if name.islower() else name, values)
    raise ZeroError(_fault(text, offset))


def _fault(text: str, offset: int) -> str:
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
    """The first variation at every fork."""
    nodes = [root]
    while nodes[-1].children:
        nodes.append(nodes[-1].children[0])
    return nodes


def tree_text(root: GoNode) -> str:
    """SGF that can be saved as UTF-8, whatever its names and comments hold."""
    root.set_property("CA", "UTF-8")
    return _NOT_TEXT.sub("\N{REPLACEMENT CHARACTER}", root.sgf()) + "\n"
