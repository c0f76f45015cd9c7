"""Writes a game that Zero has played as SGF."""

from collections.abc import Iterable, Sequence

from pysgf import GoNode

from zero.go.coordinates import COLOUR_LETTERS
from zero.go.position import BLACK, WHITE
from zero.go.rule_sets import TROMP_TAYLOR
from zero.records import sgf
from zero.records.record import point_text


def result_text(score: float) -> str:
    """Formats Black's lead as SGF does: `B+2.5`, `W+7`, or `0` for a draw."""
    return f"{'B' if score > 0 else 'W'}+{abs(score):g}" if score else "0"


def to_sgf(
    actions: Iterable[int],
    *,
    size: int,
    komi: float,
    black: str,
    white: str,
    handicap: Sequence[int] = (),
    score: float | None = None,
    result: str | None = None,
    comment: str = "",
) -> str:
    """Returns a game as SGF. Black moves first, or White if there are `handicap` stones.

    Give Black's lead as `score`, or a `result` such as `B+R` for a game that wasn't counted.
    """
    if result is None:
        result = "?" if score is None else result_text(score)
    root = node = GoNode(
        properties={
            "GM": 1,
            "FF": 4,
            "CA": "UTF-8",
            "SZ": size,
            "KM": f"{komi:g}",
            "RU": TROMP_TAYLOR.name,
            "PB": black,
            "PW": white,
            "RE": [result] if result else [],
            "HA": [len(handicap)] if handicap else [],
            "AB": [point_text(point, size) for point in handicap],
            "C": [comment] if comment else [],
        }
    )
    for number, action in enumerate(actions, start=bool(handicap)):
        letter = COLOUR_LETTERS[WHITE if number % 2 else BLACK]
        node = GoNode(parent=node, properties={letter: point_text(action, size)})
    return sgf.tree_text(root)
