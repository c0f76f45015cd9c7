"""A command's arguments, read one by one. A command reads them all before it changes anything."""

import collections
import math
import re

from zero.errors import ZeroError
from zero.go.coordinates import parse_colour, parse_vertex

_LARGEST_INT = 2**31 - 1  # GTP's


class Words:
    def __init__(self, words: list[str]) -> None:
        self._left = collections.deque(words)

    def __bool__(self) -> bool:
        return bool(self._left)

    def peek(self) -> str:
        return self._left[0] if self._left else ""

    def word(self, what: str) -> str:
        if not self._left:
            raise syntax_error(f"{what} is missing")
        return self._left.popleft()

    def rest(self) -> list[str]:
        return [self._left.popleft() for _ in range(len(self._left))]

    def end(self) -> None:
        if self._left:
            raise syntax_error(f"{self.peek()[:20]!r} is one word too many")

    def colour(self) -> int:
        word = self.word("a colour")
        try:
            return parse_colour(word)
        except ZeroError as error:
            raise syntax_error(str(error)) from None

    def vertex(self, size: int) -> int:
        return vertex_of(self.word("a vertex"), size)

    def integer(self, what: str) -> int:
        word = self.word(what)
        if not re.fullmatch("[0-9]{1,10}", word) or int(word) > _LARGEST_INT:
            raise syntax_error(f"{what} must be a whole number from 0, not {word[:20]!r}")
        return int(word)

    def number(self, what: str, low: float = -math.inf) -> float:
        word = self.word(what)
        is_number = re.fullmatch(r"[-+]?([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]++)?", word)
        if not is_number or not math.isfinite(float(word)):
            raise syntax_error(f"{what} must be a number, not {word[:20]!r}")
        if float(word) < low:
            raise syntax_error(f"{what} must be at least {low:g}")
        return float(word)

    def choice(self, what: str, choices: tuple[str, ...]) -> str:
        word = self.word(what).lower()
        if word not in choices:
            raise syntax_error(f"{what} must be one of {', '.join(choices)}, not {word[:20]!r}")
        return word


def vertex_of(word: str, size: int) -> int:
    try:
        return parse_vertex(word, size)
    except ZeroError as error:
        raise syntax_error(str(error)) from None


def syntax_error(cause: str) -> ZeroError:
    return ZeroError(f"syntax error: {cause}")
