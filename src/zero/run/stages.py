"""A stage changes some of a run's settings, from a point in its training on.

It is written as the teraflops at which it begins, and then the changes:
`"100 network.blocks=6 search.simulations=32"`.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from zero.errors import ZeroError
from zero.settings import Settings, as_text, from_text, walk


class Stage(NamedTuple):
    teraflops: float
    changes: Mapping[str, Any]  # by dotted name

    @classmethod
    def parse(cls, text: str, settings: Settings) -> "Stage":
        fields = {name: field for name, field, _ in walk(settings)}
        try:
            first, *words = text.split()
            teraflops, pairs = float(first), dict(word.split("=") for word in words)
        except ValueError:
            teraflops, pairs = math.nan, {}
        if not (pairs and 0 <= teraflops < math.inf):
            raise ZeroError(f"a stage is written as in '100 network.blocks=6', not as {text!r}")
        changes = {}
        for word, value in pairs.items():
            if (name := word.replace("-", "_")) not in fields:
                raise ZeroError(f"in the stage {text!r}, {word} is not a setting")
            try:
                changes[name] = from_text(fields[name], value)
            except ZeroError as error:
                raise ZeroError(f"in the stage {text!r}, for {word}: {error}") from None
        return cls(teraflops, changes)

    def text(self) -> str:
        return f"{self.teraflops!r} {self.changes_text()}"

    def changes_text(self) -> str:
        return " ".join(f"{name}={as_text(value)}" for name, value in self.changes.items())
