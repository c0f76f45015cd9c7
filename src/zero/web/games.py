"""A game as the page holds it. The server keeps none, so it can restart in the middle of one."""

import functools
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from zero import records
from zero.engine import count as counting
from zero.errors import ZeroError
from zero.go import BLACK, WHITE, handicap
from zero.go import position as rules
from zero.go.line import Line
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.records import sgf

Size = Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
Point = Annotated[int, Field(ge=0, le=MAX_SIZE**2)]


class Step(BaseModel):
    """A move by `colour`, or else a whole `board` that is set up with that colour to move."""

    model_config = ConfigDict(frozen=True)

    colour: Literal[0, 1]
    action: Point | None = None
    board: Annotated[tuple[Literal[-1, 0, 1], ...], Field(max_length=MAX_SIZE**2)] | None = None
    comment: str = ""


class Game(BaseModel):
    size: Size
    komi: Annotated[float, Field(allow_inf_nan=False, ge=-1000, le=1000)]
    steps: Annotated[list[Step], Field(max_length=records.MAX_MOVES)] = []
    black: str = ""
    white: str = ""
    result: str = ""
    rules: str = "Chinese"  # Dead stones come off before the count.
    comment: str = ""

    def line(self) -> Line:
        line = _empty(self.size)
        for step in self.steps:
            line = _after(line, step.colour, step.action, step.board)
        return line

    def sgf(self) -> str:
        terms = self.model_dump(exclude={"size", "steps"})
        return records.line_to_sgf(self.line(), [step.comment for step in self.steps], **terms)


_empty = functools.cache(Line.empty)


@functools.lru_cache(maxsize=4 * records.MAX_MOVES)  # Each request replays its game.
def _after(line: Line, colour: int, action: int | None, board: tuple[int, ...] | None) -> Line:
    if board is not None and len(board) == line.size**2:
        return line.set_up(np.reshape(board, (line.size, line.size)), colour)
    if action is None or action > line.size**2:
        raise ZeroError(f"a step is neither a move nor a board on {line.size}x{line.size}")
    return line.play(colour, action)


def new_game(size: int, komi: float, stones: int) -> Game:
    most = max(handicap.most_fixed(size), size - 2)
    if stones and not 2 <= stones <= most:
        raise ZeroError(f"a handicap on {size}x{size} is 0, or from 2 to {most} stones")
    points = handicap.handicap_points(size, stones)
    board: Any = tuple(int(point in points) for point in range(size * size))
    return Game(size=size, komi=komi, steps=[Step(colour=1, board=board)] if stones else [])


def from_record(record: records.Record) -> Game:
    nodes = sgf.main_line(record.root)
    notes = ["\n".join(node.get_list_property("C", [])) for node in nodes]
    of_moves = (
        note for node, note in zip(nodes, notes, strict=True) if records.mover(node) is not None
    )
    steps = [
        {"colour": line.to_play, "board": line.board.ravel().tolist()}
        if line.move is None
        else line.move._asdict() | {"comment": next(of_moves)}
        for line in list(record.line.backwards())[-2::-1]
    ]
    facts = {name: getattr(record, name) for name in ("size", "komi", "black", "white", "result")}
    its_rules = "".join(record.root.get_list_property("RU", []))
    return Game.model_validate(facts | {"steps": steps, "comment": notes[0], "rules": its_rules})


def view(game: Game) -> dict[str, Any]:
    line = game.line()
    legal = rules.legal_actions(line.position(line.to_play, game.komi))
    return {
        "board": line.board.ravel().tolist(),
        "to_play": line.to_play,
        "moves": line.moves,
        "legal": np.flatnonzero(legal).tolist(),
    }


def score(game: Game, disputed: list[int]) -> dict[str, Any]:
    """The count, but for the chains at the `disputed` points, whose fate the player has changed."""
    line = game.line()
    counted = counting.count(line).disputed(line.board, disputed)
    return {
        "dead": np.flatnonzero(counted.dead).tolist(),
        "area": counted.area.ravel().tolist(),
        "points": {BLACK: int(np.sum(counted.area > 0)), WHITE: int(np.sum(counted.area < 0))},
        "result": records.result_text(counted.score(game.komi)),
    }
