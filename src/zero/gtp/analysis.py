"""The options and the `info` lines of `lz-analyze` and `kata-analyze`."""

import dataclasses
import re
from typing import Self

import numpy as np

from zero.engine.restrictions import Restrictions
from zero.engine.session import Candidate
from zero.go.coordinates import vertex
from zero.gtp.words import Words, vertex_of
from zero.runtime.intervals import score_interval

_SHORTEST_INTERVAL = 0.05  # seconds
_LZ_KEYS = ("interval", "minmoves", "maxmoves", "allow", "avoid")
# GUIs ask KataGo for the last five, and do without them.
_KATA_SWITCHES = (
    *("ownership", "rootinfo"),
    *("ownershipstdev", "movesownership", "movesownershipstdev", "pvvisits", "pvedgevisits"),
)


@dataclasses.dataclass
class Analysis:
    is_kata: bool
    size: int
    colour: int
    restrictions: Restrictions
    interval: float = 1.0  # seconds
    fewest_moves: int = 0
    most_moves: int | None = None
    switches: set[str] = dataclasses.field(default_factory=set)

    @classmethod
    def parse(cls, words: Words, is_kata: bool, size: int, to_play: int) -> Self:
        """`[colour] [interval] [key value]...`"""
        has_colour = words.peek().lower() in ("b", "w", "black", "white")
        colour = words.colour() if has_colour else to_play
        analysis = cls(is_kata, size, colour, Restrictions.none(size))
        if re.match("[0-9]", words.peek()):
            analysis._read("interval", words)
        keys = _LZ_KEYS + (_KATA_SWITCHES if is_kata else ())
        while words:
            analysis._read(words.choice("an option", keys), words)
        return analysis

    def _read(self, key: str, words: Words) -> None:
        if key == "interval":
            self.interval = max(_SHORTEST_INTERVAL, words.number("the interval", low=0) / 100)
        elif key == "minmoves":
            self.fewest_moves = words.integer(key)
        elif key == "maxmoves":
            self.most_moves = max(1, words.integer(key))
        elif key in ("allow", "avoid"):
            colour, vertices = words.colour(), words.word("a list of vertices").split(",")
            named = [vertex_of(word, self.size) for word in vertices if word not in ("", "resign")]
            restrict = Restrictions.allowing if key == "allow" else Restrictions.avoiding
            self.restrictions = restrict(self.restrictions, colour, named, words.integer("a depth"))
        elif words.choice(key, ("true", "false")) == "true":
            self.switches.add(key)

    def info(self, candidates: list[Candidate], ownership: np.ndarray | None) -> str:
        """One line, with no line break. `candidates` come best first."""
        visited = [each for each in candidates if each.visits]
        shown = candidates[: max(len(visited), self.fewest_moves)][: self.most_moves]
        parts = [self._entry(order, each) for order, each in enumerate(shown)]
        if "rootinfo" in self.switches:
            visits = sum(each.visits for each in visited)
            parts += [f"rootInfo visits {visits} winrate {shown[0].win_rate:.6f}", *_lead(shown[0])]
        if ownership is not None:
            parts += ["ownership", *(f"{owner:z.3f}" for owner in ownership.ravel())]
        return " ".join(parts)

    def _entry(self, order: int, move: Candidate) -> str:
        low, _ = score_interval(move.win_rate, move.visits)
        rates = {"winrate": move.win_rate, "prior": move.prior, "lcb": low}
        words = [f"info move {vertex(move.action, self.size)} visits {move.visits}"]
        for name, rate in rates.items():
            words.append(f"{name} {rate:.6f}" if self.is_kata else f"{name} {round(rate * 10_000)}")
        if self.is_kata:
            words += _lead(move)
        # Sabaki and Lizzie need the line to come last.
        line = " ".join(vertex(action, self.size) for action in move.line)
        return " ".join([*words, f"order {order} pv {line}"])


def _lead(move: Candidate) -> list[str]:
    if move.lead is None:
        return []
    return [
        f"scoreMean {move.lead:z.2f} scoreStdev {move.lead_spread:.2f} scoreLead {move.lead:z.2f}"
    ]
