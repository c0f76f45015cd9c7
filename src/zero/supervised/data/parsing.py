"""Parses SGF files into games. `replaying.py` checks later, in batches, that they are legal."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from pysgf import GoNode

from zero import records
from zero.errors import ZeroError
from zero.go.position import WHITE, max_moves
from zero.records import sgf
from zero.supervised.data.game import Game, Skipped
from zero.supervised.data.sources import File


def parse_files(found: Sequence[File | Skipped]) -> list[Game | Skipped]:
    return [game for each in found for game in (_games(each) if isinstance(each, File) else [each])]


def _games(file: File) -> Iterator[Game | Skipped]:
    for number, root in enumerate(sgf.parse_trees(file.contents), 1):
        name = file.name if number == 1 else f"{file.name}, game {number}"
        try:
            if isinstance(root, ZeroError):
                raise root
            yield _game(name, root)
        except ZeroError as error:
            yield Skipped(name, "unreadable", str(error))


def _game(name: str, root: GoNode) -> Game | Skipped:
    nodes = sgf.main_line(root)
    komi_warnings: list[str] = []
    size, komi, *_ = records.terms_of(nodes, komi_warnings)
    if records.lacks_handicap_stones(nodes):
        return Skipped(name, "a handicap with no stones")
    board, colours = np.zeros((size, size), int), []
    actions: list[int] = []
    for node in _without_scoring_nodes(nodes, size):
        if records.changes_stones(node):
            if actions:
                return Skipped(name, "stones set up during the game", f"after move {len(actions)}")
            records.set_stones(board, node)
        if (colour := records.mover(node)) is not None:
            colours.append(colour)
            actions.append(records.action_of(node, size))
    # Some servers write a handicap as Black's first moves.
    stones = colours.index(WHITE) if WHITE in colours else 0
    if stones > 1 and len(set(actions[:stones]) - {size**2}) == stones and not board.any():
        board.flat[actions[:stones]] = 1
        del colours[:stones], actions[:stones]

    if all(action == size**2 for action in actions):
        return Skipped(name, "no moves")
    if len(actions) > max_moves(size):
        return Skipped(name, "too long", f"{len(actions)} moves, over {max_moves(size)}")
    if (repeats := np.flatnonzero(np.diff(colours) == 0)).size:
        return Skipped(name, "a move out of turn", f"move {repeats[0] + 2}")
    result = math.nan if komi_warnings else _result(records.information(nodes, "RE"))
    setup = np.stack([board > 0, board < 0])
    return Game(name, setup, colours[0], komi, np.array(actions, np.int16), result)


def _without_scoring_nodes(nodes: list[GoNode], size: int) -> list[GoNode]:
    """Drops what some servers add after the last move: dead stones removed, passes out of turn."""
    end = len(nodes)
    while end and (
        records.mover(nodes[end - 1]) is None or records.action_of(nodes[end - 1], size) == size**2
    ):
        end -= 1
    last_mover = records.mover(nodes[end - 1])
    for index, node in enumerate(nodes[end:], end):
        if records.changes_stones(node) or records.mover(node) == last_mover:
            return nodes[:index]
        last_mover = last_mover if records.mover(node) is None else records.mover(node)
    return nodes


def _result(text: str) -> float:
    """Reads `RE` as Black's result. A win on time or by forfeit counts as unknown, which is NaN."""
    if won := re.match(r"([BW])(?:lack|hite)? ?\+(?! ?[TF])", text, re.IGNORECASE):
        return 1.0 if won[1] in "Bb" else -1.0
    return 0.0 if re.match(r"0$|draw|jigo", text, re.IGNORECASE) else math.nan
