"""A position as the page asks about it. The server keeps no game, so it can restart during one."""

import dataclasses
import functools
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from pysgf import GoNode

from zero import records
from zero.engine.count import Count
from zero.errors import ZeroError
from zero.go import BLACK, WHITE, handicap, rule_sets
from zero.go import position as rules
from zero.go.coordinates import vertex
from zero.go.line import Line
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.records.record import enter, point_text

Point = Annotated[int, Field(ge=0, lt=MAX_SIZE**2)]
Step = dict[Literal["B", "W", "AB", "AW", "AE", "PL"], tuple[str, ...]]  # a node's, as in SGF


class Game(BaseModel):
    """The nodes that lead to a position and that change it."""

    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
    komi: Annotated[float, Field(allow_inf_nan=False, ge=-1000, le=1000)]
    rules: str = "Chinese"
    steps: Annotated[list[Step], Field(max_length=records.MAX_MOVES)] = []
    next_mover: Literal[0, 1] | None = None  # in the record, which settles a setup's turn

    def line(self) -> Line:
        line = _empty(self.size, rule_sets.named(self.rules))
        movers = [BLACK if "B" in step else WHITE if "W" in step else None for step in self.steps]
        for step, following in zip(self.steps, [*movers[1:], self.next_mover], strict=False):
            is_move = "B" in step or "W" in step
            line = _after(line, tuple(step.items()), None if is_move else following)
        return line


_empty = functools.cache(Line.empty)


@functools.lru_cache(maxsize=4 * records.MAX_MOVES)  # Each request replays its game.
def _after(line: Line, step: tuple[tuple[str, tuple[str, ...]], ...], mover: int | None) -> Line:
    node = GoNode(properties={name: list(values) or [""] for name, values in step})
    return enter(node, line, mover, warnings=[])


def handicap_stones(size: int, stones: int) -> list[str]:
    most = max(handicap.most_fixed(size), size - 2)
    if stones and not 2 <= stones <= most:
        raise ZeroError(f"a handicap on {size}x{size} is 0, or from 2 to {most} stones")
    return [point_text(point, size) for point in handicap.handicap_points(size, stones)]


def view(game: Game) -> dict[str, Any]:
    line = game.line()
    position = line.position(line.to_play, game.komi)
    legal = np.asarray(rules.legal_actions(position))
    is_playable = np.asarray(rules.legal_actions(position.replace(ko=0 * position.ko)))
    refusals = {}
    for point in np.flatnonzero(~legal & np.append(line.board == 0, False)).tolist():
        name = vertex(point, line.size)
        if is_playable[point]:
            refusals[point] = f"{name} is a ko: it would repeat a position, so play elsewhere first"
        elif not line.rules.allows_suicide:
            refusals[point] = f"{name} is suicide: the stone would have no liberty"
    return {
        "board": line.board.ravel().tolist(),
        "to_play": line.to_play,
        "moves": line.moves,
        "refusals": refusals,
    }


def score(
    counted: Count, komi: float, dead: list[int] | None, clicked: list[int]
) -> dict[str, Any]:
    """The count with the player's marks: the `dead` stones so far, and then the `clicked` ones."""
    line = counted.line
    if line.rules.all_stones_live:
        dead, clicked = [], []
    if dead is not None:
        is_dead = np.isin(np.arange(line.size**2), dead).reshape(line.board.shape)
        counted = dataclasses.replace(counted, dead=is_dead & (line.board != 0))
    counted = counted.disputed(point for point in clicked if point < line.size**2)
    # A dead stone's point is marked as the opponent's, which is how SGF says that it is dead.
    marks = np.where(counted.dead, -line.board, counted.owners * (line.board == 0))
    return {
        "marks": marks.ravel().tolist(),
        "all_stones_live": line.rules.all_stones_live,
        "points": counted.points(),
        "compensation": line.compensation(),
        "result": records.result_text(counted.score(komi)),
    }
