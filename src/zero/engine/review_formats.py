"""A review as a table, as JSON, or written into the record that it is about."""

import re
import zlib
from collections.abc import Iterable
from typing import IO, Any

from pysgf import GoNode

from zero.engine.review import MoveReview
from zero.go.coordinates import COLOUR_LETTERS, COLOUR_NAMES, vertex
from zero.records import sgf
from zero.records.record import Record, has_setup, mover, point_text
from zero.records.terms import Terms

TABLE_HEADER = "Move  Played  Black wins  Best    Loss  Black leads"
VARIATION_LOSS = 0.05  # A smaller loss is within a short search's noise.
_NO_LOSS = 0.005
_SIGNATURE = "Zero: "
# Exactly what a review writes, so that words which a user has added to it stay.
_EARLIER = re.compile(
    rf"(\A|\n\n){_SIGNATURE}(reviewed with komi \S+( and [\w-]+ rules)?\."
    r"|Black's win rate is \S+ (Best move\.|As good as \w+\.|Best was \w+\. \w+ lost \S+%\.)"
    r"( Black's lead is [-+][\d.]+\.)?)\Z"
)


def table_row(move: MoveReview, size: int) -> str:
    played = f"{COLOUR_LETTERS[move.colour]} {vertex(move.action, size)}"
    best = vertex(move.best_action, size)
    row = f"{move.number:4}  {played:6}  {move.black_win_rate:10.1%}  {best:4}  {move.loss:6.1%}"
    return row if move.black_lead is None else f"{row}  {move.black_lead:+z11.1f}"


def as_json(moves: Iterable[MoveReview], terms: Terms) -> dict[str, Any]:
    rows = [
        {
            "number": move.number,
            "colour": COLOUR_LETTERS[move.colour],
            "move": vertex(move.action, terms.size),
            "black_win_rate": round(move.black_win_rate, 4),
            "black_lead": None if move.black_lead is None else round(move.black_lead, 2),
            "best_move": vertex(move.best_action, terms.size),
            "loss": round(move.loss, 4),
        }
        for move in moves
    ]
    facts = {"size": terms.size, "komi": terms.komi, "rules": terms.rules.name}
    return facts | {"assumed": sorted(terms.assumed), "moves": rows}


def annotate(record: Record, moves: Iterable[MoveReview], terms: Terms) -> str:
    """Adds the review to the record's own tree, and gives that as SGF."""
    write_into(record.root, moves, terms)
    record.root.clear_property("ZR")
    text = sgf.tree_text(record.root)
    return f"{_seal(text.encode()[2:]).decode()}{text[2:]}"


def write_into(root: GoNode, moves: Iterable[MoveReview], terms: Terms) -> None:
    """The `moves` are the first of the main line's."""
    nodes = [node for node in sgf.main_line(root) if mover(node) is not None]
    _comment(root, f"reviewed with komi {terms.komi:g} and {terms.rules.name} rules.")
    for node, move in zip(nodes, moves, strict=False):
        node.set_property("SBKV", f"{100 * move.black_win_rate:.2f}")  # Sabaki draws its graph.
        lead = "" if move.black_lead is None else f" Black's lead is {move.black_lead:+z.1f}."
        standing = f"Black's win rate is {move.black_win_rate:.1%}."
        _comment(node, f"{standing} {_verdict(move, terms.size)}{lead}")
        # Beside a node with setup stones, a variation would start from another position.
        if move.loss >= VARIATION_LOSS and node.parent and not has_setup(node):
            _add_variation(node.parent, move, terms.size)


def _verdict(move: MoveReview, size: int) -> str:
    if move.action == move.best_action:
        return "Best move."
    if move.loss < _NO_LOSS:
        return f"As good as {vertex(move.best_action, size)}."
    best, name = vertex(move.best_action, size), COLOUR_NAMES[move.colour]
    return f"Best was {best}. {name} lost {move.loss:.1%}."


def _seal(rest: bytes) -> bytes:
    """How a review begins: with a private property that holds a checksum of the rest."""
    return b"(;ZR[%08x]" % zlib.crc32(rest)


def is_unedited_review(file: IO[bytes]) -> bool:
    seal = file.read(len(_seal(b"")))
    return seal.startswith(b"(;ZR[") and seal == _seal(file.read())


def _comment(node: GoNode, text: str) -> None:
    """Goes under the node's own comment, in the place of an earlier review's."""
    own = "\n".join(node.get_list_property("C", []))
    own = _EARLIER.sub("", own)
    node.set_property("C", (f"{own}\n\n" if own else "") + _SIGNATURE + text)


def _add_variation(parent: GoNode, move: MoveReview, size: int) -> None:
    letter, point = COLOUR_LETTERS[move.colour], point_text(move.best_action, size)
    if not any(child.get_property(letter) == point for child in parent.children):
        GoNode(parent=parent, properties={letter: point, "C": f"{_SIGNATURE}the best move."})
