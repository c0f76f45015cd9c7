"""A record's whole tree, on its way to the page and back.

A tree travels as a flat list of nodes, parents first, since JSON can't nest as deeply as a game.
"""

from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints
from pysgf import GoNode

from zero import records
from zero.engine import review_formats
from zero.engine.review import MoveReview
from zero.errors import ZeroError
from zero.go import rule_sets
from zero.records import sgf
from zero.records.terms import Terms

_Name = Annotated[str, StringConstraints(pattern=r"^\w*$")]


class Node(BaseModel):
    parent: int  # its place in the list, or -1 for the root
    properties: dict[_Name, list[str]]


class Tree(BaseModel):
    nodes: Annotated[list[Node], Field(min_length=1, max_length=sgf.MAX_NODES)]
    review: list[MoveReview] = []  # of the main line's first moves
    komi: float = 0  # These two are what the review was made under.
    rules: str = "Chinese"


def opened(data: bytes) -> dict[str, Any]:
    """Every game of a file. The first must be playable."""
    first = records.parse_record(data)
    games, warnings = [], [each for each in first.warnings if "several games" not in each]
    for number, root in enumerate(sgf.parse_trees(data), 1):
        if isinstance(root, ZeroError):
            warnings.append(f"game {number} is unreadable, so a saved copy will lack it: {root}")
        else:
            games.append({"nodes": _flat(root)} | _terms(root))
    return {"games": games, "warnings": warnings}


def _flat(root: GoNode) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []
    waiting = [(-1, root)]
    while waiting:
        parent, node = waiting.pop()
        waiting += [(len(nodes), child) for child in reversed(node.children)]
        nodes.append({"parent": parent, "properties": dict(node.properties)})
    return nodes


def _terms(root: GoNode) -> dict[str, Any]:
    try:
        size, komi, rules, assumed = records.terms_of(sgf.main_line(root), warnings=[])
    except ZeroError as error:
        return {"error": str(error)}  # The page keeps such a game, and saves it with the others.
    return {"size": size, "komi": komi, "rules": rules.name, "assumed": sorted(assumed)}


def as_sgf(tree: Tree) -> str:
    made: list[GoNode] = []
    for place, node in enumerate(tree.nodes):
        if not (0 <= node.parent < place if place else node.parent == -1):
            raise ZeroError("a node must come after its parent")
        made.append(GoNode(parent=made[node.parent] if place else None))
        made[-1].properties.update(node.properties)
    if tree.review:
        size = records.terms_of(sgf.main_line(made[0]), warnings=[]).size
        terms = Terms(size, tree.komi, rule_sets.named(tree.rules), frozenset())
        rated = {node: node.properties["SBKV"] for node in made if "SBKV" in node.properties}
        review_formats.write_into(made[0], tree.review, terms)
        for node, rates in rated.items():  # Nobody asked the page to replace another's review.
            node.properties["SBKV"] = rates
    return sgf.tree_text(made[0])
