"""The moves that a record leaves out: filling the neutral points, and the defences that forces.

Professionals stop writing once no move gains anything. A point that must then be defended is no
territory, so the count needs those moves. Sets of points are integers, as in `go/sketch.py`.
"""

from collections.abc import Iterator

from zero.engine import life
from zero.go.sketch import Sketch, around, each, flood, parts

_MOST_ATARIS = 5  # in a row, in one attack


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
    while passes < 2:
        after = next(_defences(board, dead), None) or next(_fillings(board, dead, *claimed), None)
        passes = 0 if after else passes + 1
        board, claimed, turns = after or board.passed(), claimed[::-1], turns + 1
        dead &= ~board.empty
    return board.passed() if turns % 2 else board


def _fillings(board: Sketch, dead: int, own_claim: int, other_claim: int) -> Iterator[Sketch]:
    """Safe moves on neutral points. Those that close a border come first."""
    neutral = neutral_points(board, dead)
    points = neutral & around(board.own & ~dead)
    # A point inside one's own claim becomes territory when the border is closed.
    points &= ~own_claim | around(board.other & ~dead)
    urgent = points & around(neutral & (own_claim | other_claim))
    for point in (*each(urgent & ~other_claim), *each(points & ~(urgent & ~other_claim))):
        after = board.play(point)
        if after is None:
            continue
        chain = flood(point, after.other)
        if not (_attacks_on(after, chain, point) or life.is_dead(after, chain)):
            yield after


def _defences(board: Sketch, dead: int) -> Iterator[Sketch]:
    """Moves that save living stones from an attack."""
    living, waiting = board.own & ~dead, board.passed()
    if not (attack := _attacks_on(waiting, living, living)):
        return
    threatened = flood(around(attack), living)
    nearby = board.liberties(threatened) | board.liberties(flood(around(threatened), board.other))
    free = neutral_points(board, dead)
    for points in (attack & free, nearby & free, attack, nearby):
        for point in each(points):
            after = board.play(point)
            if after and not _attacks_on(after, living | point, threatened | point):
                yield after


def _attacks_on(board: Sketch, stones: int, near: int, ataris: int = _MOST_ATARIS) -> int:
    """The first move of a series of ataris by `board.own` that captures any of the `stones`.

    It starts on a chain at or beside `near`. The result is 0 if there is no such series.
    """
    for chain in parts(stones & (near | around(near)), board.other):
        liberties = board.liberties(chain)
        if liberties.bit_count() > (2 if ataris else 1):
            continue
        for point in each(liberties):
            if (after := board.play(point)) is None:
                continue
            if not chain & after.own:
                if not _is_snapback(after, point, chain):
                    return point
            elif not _has_answer(after, stones, chain, point, ataris - 1):
                return point
    return 0


def _has_answer(board: Sketch, stones: int, chain: int, atari: int, ataris: int) -> bool:
    """Whether `board.own` saves all its `stones`, now that the `chain` is in `atari`."""
    answers = board.liberties(chain)
    for attacker in parts(around(chain) | atari, board.other):
        if (liberties := board.liberties(attacker)).bit_count() == 1:
            answers |= liberties
    capture = board.liberties(chain)
    if not (ahead := board.passed().play(capture)) or _is_snapback(ahead, capture, chain):
        return True
    replies = ((point, board.play(point)) for point in each(answers))
    return any(
        after and not _attacks_on(after, stones, chain | point | atari, ataris)
        for point, after in replies
    )


def _is_snapback(board: Sketch, capturing: int, captured: int) -> bool:
    """Whether `board.own` can at once take back more stones than it has just lost."""
    chain = flood(capturing, board.other)
    return board.liberties(chain).bit_count() == 1 and chain.bit_count() > captured.bit_count()
