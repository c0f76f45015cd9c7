"""Whether a series of ataris captures any stones.

The attacker is `board.own`. Sets of points are integers, as in `go/sketch.py`.
"""

from collections.abc import Iterator

from zero.go.sketch import Sketch, around, each, flood, parts

_MOST_ATARIS = 5  # in a row, in one attack


def attacks(
    board: Sketch, stones: int, near: int, ataris: int = _MOST_ATARIS
) -> Iterator[tuple[int, int]]:
    """Each chain at or beside `near` on which ataris capture any of `stones`, and the first."""
    for chain in parts(stones & (near | around(near)), board.other):
        liberties = board.liberties(chain)
        if liberties.bit_count() <= (2 if ataris else 1):
            points = (p for p in each(liberties) if _succeeds(board, stones, chain, p, ataris))
            if point := next(points, 0):
                yield chain, point


def _succeeds(board: Sketch, stones: int, chain: int, point: int, ataris: int) -> bool:
    if (after := board.play(point)) is None:
        return False
    if not chain & after.own:
        return not _is_snapback(after, point, chain)
    return not _has_answer(after, stones, chain, point, ataris - 1)


def _has_answer(board: Sketch, stones: int, chain: int, atari: int, ataris: int) -> bool:
    """Whether `board.own` saves all its `stones`, now that the `chain` is in `atari`."""
    answers = capture = board.liberties(chain)
    if not (ahead := board.passed().play(capture)) or _is_snapback(ahead, capture, chain):
        return True
    for attacker in parts(around(chain) | atari, board.other):
        if (liberties := board.liberties(attacker)).bit_count() == 1:
            answers |= liberties
    replies = ((point, board.play(point)) for point in each(answers))
    return any(
        after and not any(attacks(after, stones, chain | point | atari, ataris))
        for point, after in replies
    )


def _is_snapback(board: Sketch, capturing: int, captured: int) -> bool:
    """Whether `board.own` can at once take back more stones than it has just lost."""
    chain = flood(capturing, board.other)
    return board.liberties(chain).bit_count() == 1 and chain.bit_count() > captured.bit_count()
