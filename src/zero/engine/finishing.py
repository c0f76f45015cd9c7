"""The moves that a record leaves out: filling the neutral points, and the defences that forces.

Professionals stop writing once no move gains anything. A point that must then be defended is no
territory, so the count needs those moves. Sets of points are integers, as in `go/sketch.py`.
"""

import itertools
from collections.abc import Iterator

from zero.engine import life, tactics
from zero.go.sketch import Sketch, around, each, flood


def territories(board: Sketch, dead: int) -> tuple[int, int]:
    """What each side's living stones enclose, the mover's first."""
    open_points = board.empty | dead
    own, other = (flood(around(side & ~dead), open_points) for side in (board.own, board.other))
    return own & ~other, other & ~own


def neutral_points(board: Sketch, dead: int) -> int:
    own, other = territories(board, dead)
    return board.empty & ~own & ~other


def finish(board: Sketch, dead: int, claimed: tuple[int, int]) -> Sketch:
    """The board once the sides have taken turns to fill what they safely can. The mover stays.

    `claimed` has the points that each side is expected to own, the mover's first.
    """
    turns = passes = 0
    while passes < 4:
        after = _defence(board, dead) or _filling(board, dead, *claimed)
        if after is None and passes >= 2:  # It costs a point, so both sides put it off.
            after = _preparation(board, dead, claimed[0])
        passes = 0 if after else passes + 1
        board, claimed, turns = after or board.passed(), claimed[::-1], turns + 1
        dead &= ~board.empty
    return board.passed() if turns % 2 else board


def _filling(board: Sketch, dead: int, own_claim: int, other_claim: int) -> Sketch | None:
    """A safe move on a neutral point. Those that close a border come first."""
    points = _points_to_fill(board, dead, own_claim)
    borders = around(neutral_points(board, dead) & (own_claim | other_claim)) & ~other_claim
    moves = (_safe_moves(board, dead, some) for some in (points & borders, points & ~borders))
    return next(itertools.chain(*moves), None)


def _preparation(board: Sketch, dead: int, own_claim: int) -> Sketch | None:
    """A move at home that makes a neutral point safe to fill. A seki has none."""
    home = territories(board, dead)[0]
    for point in each(_points_to_fill(board, dead, own_claim)):
        chains = flood(around(point), board.own & ~dead)
        for after in _safe_moves(board, dead, home & around(chains | flood(around(chains), dead))):
            if any(_safe_moves(after.passed(), dead & ~after.empty, point)):
                return after
    return None


def _defence(board: Sketch, dead: int) -> Sketch | None:
    """A move that ends a threat: on a neutral point if it can be, and ending as many as it can."""
    threats = _threats(board.passed(), dead, near=board.own)
    neutral, foreign = neutral_points(board, dead), territories(board, dead)[1]
    for chain, attack in threats:
        threatened = chain | flood(around(attack), board.own & ~dead)
        nearby = board.liberties(threatened | flood(around(threatened), board.other))
        # An atari in the opponent's territory would only delay the attack.
        cures = [
            (not point & neutral, len(_threats(after, dead, after.other)), point != attack, after)
            for point, after in _moves(board, dead, nearby & ~foreign)
            if not _threats(after, dead, near=threatened | point)
        ]
        if cures:
            return min(cures)[-1]
    # Stones in atari may have to connect several times before they are safe.
    escapes = [attack & ~foreign for chain, attack in threats if board.liberties(chain) == attack]
    return next((after for point in escapes for _, after in _moves(board, dead, point)), None)


def _threats(board: Sketch, dead: int, near: int) -> list[tuple[int, int]]:
    """The attacks of `board.own` on a border. Dead stones gain nothing by a capture inside it."""
    border = flood(around(board.own & ~dead), board.other & ~dead)
    return list(tactics.attacks(board, border, near))


def _points_to_fill(board: Sketch, dead: int, own_claim: int) -> int:
    points = neutral_points(board, dead) & around(board.own & ~dead)
    # A point inside one's own claim becomes territory when the border is closed.
    return points & (~own_claim | around(board.other & ~dead))


def _safe_moves(board: Sketch, dead: int, points: int) -> Iterator[Sketch]:
    for point, after in _moves(board, dead, points):
        chain = flood(point, after.other)
        if not (any(tactics.attacks(after, chain, point)) or life.is_dead(after, chain)):
            yield after


def _moves(board: Sketch, dead: int, points: int) -> Iterator[tuple[int, Sketch]]:
    """Each of the points, with the board after it, unless that changes any stone's fate."""
    for point in each(points & ~around(board.own & dead)):
        if (after := board.play(point)) and not board.other & ~dead & ~after.own:
            yield point, after
