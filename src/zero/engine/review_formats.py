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

TABLE_HEADER = "Move  Played  Black wins  Best    Loss"
VARIATION_LOSS = 0.05  # A smaller loss is within a short search's noise.
_SIGNATURE = "Zero: "


def table_row(move: MoveReview, size: int) -> str:
    played = f"{COLOUR_LETTERS[move.colour]} {vertex(move.action, size)}"
    best = vertex(move.best_action, size)
    return f"{move.number:4}  {played:6}  {move.black_win_rate:10.1%}  {best:4}  {move.loss:6.1%}"


def as_json(moves: Iterable[MoveReview], size: int, komi: float) -> dict[str, Any]:
    rows = [
        {
            "number": move.number,
            "colour": COLOUR_LETTERS[move.colour],
            "move": vertex(move.action, size),
            "black_win_rate": round(move.black_win_rate, 4),
            "best_move": vertex(move.best_action, size),
            "loss": round(move.loss, 4),
        }
        for move in moves
    ]
    return {"size": size, "komi": komi, "moves": rows}


def annotate(record: Record, moves: Iterable[MoveReview], komi: float) -> str:
    """Adds the review to the record's own tree, and gives that as SGF."""
    size = record.size
    nodes = [node for node in sgf.main_line(record.root) if mover(node) is not None]
    _comment(record.root, f"reviewed with komi {komi:g}.")
    for node, move in zip(nodes, moves, strict=True):
        node.set_property("SBKV", f"{100 * move.black_win_rate:.2f}")  # Sabaki draws its graph.
        verdict = "Best move."
        if move.action != move.best_action:
            best, name = vertex(move.best_action, size), COLOUR_NAMES[move.colour]
            verdict = f"Best was {best}. {name} lost {move.loss:.1%}."
        _comment(node, f"Black's win rate is {move.black_win_rate:.1%}. {verdict}")
        # Beside a node with setup stones, a variation would start from another position.
        if move.loss >= VARIATION_LOSS and node.parent and not has_setup(node):
            _add_variation(node.parent, move, size)
    record.root.clear_property("ZR")
    text = sgf.tree_text(record.root)
    return f"{_seal(text.encode()[2:]).decode()}{text[2:]}"


def _seal(rest: bytes) -> bytes:
    """How a review begins: with a private property that holds a checksum of the rest."""
    return b"(;ZR[%08x]" % zlib.crc32(rest)


def is_unedited_review(file: IO[bytes]) -> bool:
    seal = file.read(len(_seal(b"")))
    return seal.startswith(b"(;ZR[") and seal == _seal(file.read())


def _comment(node: GoNode, text: str) -> None:
    """Goes under the node's own comment, in the place of an earlier review's."""
    own = "\n".join(node.get_list_property("C", []))
    own = re.sub(rf"(\A|\n\n){_SIGNATURE}(reviewed with|Black's win rate).*\Z", "", own)
    node.set_property("C", (f"{own}\n\n" if own else "") + _SIGNATURE + text)


def _add_variation(parent: GoNode, move: MoveReview, size: int) -> None:
    letter, point = COLOUR_LETTERS[move.colour], point_text(move.best_action, size)
    if not any(child.get_property(letter) == point for child in parent.children):
        GoNode(parent=parent, properties={letter: point, "C": f"{_SIGNATURE}the best move."})
