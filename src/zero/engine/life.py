"""Life and death, by exhaustive search of a fight that is closed in. It knows no shapes.

Neither side has a ko threat, as at the end of a game, so a bent four in the corner is dead.
Sets of points are integers, as in `go/sketch.py`.
"""

import functools
from collections.abc import Iterator

from zero.go.sketch import Sketch, around, each, flood, parts

_MOST_EMPTY = 7  # points of a fight that is searched
_DAME_A_POINT = 2  # So many dame count as one of those, since they add little to the search.
_MOST_OUTSIDE = 2  # liberties elsewhere, of a chain that the fight can still capture
MOST_POINTS_OF_ONE_EYE = 6  # Sacrifices can't reduce a larger space to a single eye.
_LARGEST_THROW_IN = 2  # stones
_MOST_BOARDS = 3000  # that one question may look at
_DEEPEST = 150  # moves


class _TooLong(Exception):
    """The search gave up."""


def zone_of(board: Sketch, chain: int) -> int:
    """The points of the fight over one of `board.other`'s chains, or 0 if it is too open.

    They are all that the chain reaches without crossing an attacker, and then the attackers
    around those that are short of liberties, with those liberties and any stones in their eyes.
    """
    zone = inside = flood(chain, board.other | board.empty)
    for wall in parts(around(inside), board.own):
        outside = board.liberties(wall) & ~inside
        if (outside & ~around(board.other)).bit_count() <= _MOST_OUTSIDE:  # Dame make no eyes.
            zone |= wall | outside
    if (zone & board.empty).bit_count() > _MOST_EMPTY * _DAME_A_POINT:
        return 0
    beside = parts(around(zone & board.empty & ~inside), board.other)
    zone |= sum(stones for stones in beside if not board.liberties(stones) & ~zone)
    dame = sum(_dame(board, zone)) | sum(_dame(board.passed(), zone))
    points = (zone & board.empty & ~dame).bit_count() + dame.bit_count() / _DAME_A_POINT
    return zone if points <= _MOST_EMPTY else 0


def _dame(board: Sketch, zone: int) -> Iterator[int]:
    """For each of `board.other`'s chains, the liberties that `board.own` can fill from outside.

    Their order doesn't matter, and the chain gains nothing by playing there.
    """
    for chain in parts(zone, board.other):
        liberties = board.liberties(chain)
        ways_on = board.other & ~chain | board.empty & ~liberties | board.own & zone
        yield liberties & zone & around(board.own & ~zone) & ~around(ways_on)


def is_dead(board: Sketch, chain: int) -> bool:
    """Whether `board.own` can take the `chain` even if its owner moves first."""
    return _solve(board, chain, attacker_starts=False, escape_lives=True) is True


def is_alive(board: Sketch, chain: int) -> bool:
    """Whether `board.own` can't take the `chain` even by moving first."""
    return _solve(board, chain, attacker_starts=True, escape_lives=False) is False


def killing_moves(board: Sketch, chain: int) -> int:
    """The moves of `board.own` after which the `chain` is captured or dead, if the search knows."""
    replies = ((point, board.play(point)) for point in each(zone_of(board, chain) & board.empty))
    return sum(
        point
        for point, after in replies
        if after and (not chain & after.own or is_dead(after.passed(), chain))
    )


def _solve(board: Sketch, chain: int, attacker_starts: bool, escape_lives: bool) -> bool | None:
    """Whether the attacker wins, or None if the fight is too large to tell."""
    if not (zone := zone_of(board, chain)):
        return None
    # Without the rest of the board, the answer still serves after a move elsewhere.
    near = flood(zone | around(zone), board.own) | flood(zone | around(zone), board.other) | zone
    local = Sketch(board.own & near, board.other & near, board.empty & (near | around(near)))
    return _solve_locally(local, chain, zone, attacker_starts, escape_lives)


@functools.lru_cache(1024)
def _solve_locally(
    board: Sketch, chain: int, zone: int, attacker_starts: bool, escape_lives: bool
) -> bool | None:
    fight = _Fight(board, zone, chain & -chain, board.own & zone, escape_lives)
    try:
        return fight.is_won(board if attacker_starts else board.passed(), attacker_starts)
    except _TooLong:
        return None


def _beyond_capture(board: Sketch, zone: int) -> int:
    """Those of `board.other`'s stones in the zone that live even if they always pass (Benson)."""
    living, space = board.other & zone, board.own | board.empty
    spaces = parts(zone & board.empty, space & (zone | around(zone)))
    eyes = [eye for eye in spaces if not eye & ~zone]
    while len(eyes) > 1:
        kept = sum(
            chain
            for chain in parts(living, living)
            if sum(not eye & board.empty & ~around(chain) for eye in eyes) > 1
        )
        if kept == living:
            return living
        living, eyes = kept, [eye for eye in eyes if not around(eye) & board.other & ~kept]
    return 0


class _Fight:
    """The attacker must capture the `target` stone without then losing its own `stakes`.

    A target that gets a liberty outside the zone has left the search. `escape_lives` says who is
    given that doubt.
    """

    def __init__(
        self, board: Sketch, zone: int, target: int, stakes: int, escape_lives: bool
    ) -> None:
        """`board.own` attacks."""
        self._zone, self._target, self._stakes = zone, target, stakes
        self._escape_lives = escape_lives
        self._dame = {True: [*_dame(board, zone)], False: [*_dame(board.passed(), zone)]}
        self._contested = zone & ~sum(self._dame[True]) & ~sum(self._dame[False])
        self._won: set[tuple[Sketch, bool]] = set()
        self._seen: set[tuple[Sketch, bool]] = set()
        self.boards = 0

    def is_won(self, board: Sketch, attacks: bool) -> bool:
        """A repeated board is no win. That can hide a win, so the search runs until none is new."""
        while True:
            known, self._seen = len(self._won), set()
            if self._wins(board, attacks, depth=0):
                return True
            if len(self._won) == known:
                return False

    def _wins(self, board: Sketch, attacks: bool, depth: int) -> bool:
        if (node := (board, attacks)) in self._won or node in self._seen:
            return node in self._won
        self._seen.add(node)
        self.boards += 1
        if self.boards > _MOST_BOARDS or depth > _DEEPEST:
            raise _TooLong
        if is_won := self._attack(board, depth) if attacks else self._defence_fails(board, depth):
            self._won.add(node)
        return is_won

    def _moves(self, board: Sketch, attacks: bool) -> int:
        """The points worth trying, which include one dame of each chain."""
        left = (dame & board.empty for dame in self._dame[attacks])
        return self._contested & board.empty | sum(dame & -dame for dame in left)

    def _attack(self, board: Sketch, depth: int) -> bool:
        liberties = board.liberties(flood(self._target, board.other))
        if liberties & ~self._zone:
            return not self._escape_lives
        if self._target & _beyond_capture(board, self._zone):
            return False
        moves = self._moves(board, attacks=True)
        for point in (*each(moves & liberties), *each(moves & ~liberties)):
            if (after := board.play(point)) is None:
                continue
            if not after.own & self._target:
                if self._keeps_its_stakes(after):
                    return True
            elif self._wins(after, False, depth + 1):
                return True
        return bool(board.ko) and self._wins(board.passed(), False, depth + 1)

    def _defence_fails(self, board: Sketch, depth: int) -> bool:
        replies = [*filter(None, map(board.play, each(self._moves(board, attacks=False))))]
        if any(self._settles_it(board.other & ~after.own, after) for after in replies):
            return False
        return all(self._wins(after, True, depth + 1) for after in (board.passed(), *replies))

    def _settles_it(self, captured: int, board: Sketch) -> bool:
        """Whether a capture leaves the defender too much room, or a way out to its friends."""
        breaks_out = around(captured) & board.other & ~self._zone
        return captured.bit_count() > (_LARGEST_THROW_IN if breaks_out else MOST_POINTS_OF_ONE_EYE)

    def _keeps_its_stakes(self, board: Sketch) -> bool:
        """A capture that is a snapback, or that breaks a seki, costs more than it takes."""
        space = flood(self._target, board.empty)
        chains = list(parts(around(space), board.other))
        if space.bit_count() > MOST_POINTS_OF_ONE_EYE or self._is_second_eye(board, space, chains):
            return True
        for chain in chains:
            if chain & self._stakes and not board.liberties(chain) & ~self._zone:
                revenge = _Fight(board, self._zone, chain & -chain, stakes=0, escape_lives=True)
                revenge.boards = self.boards
                is_lost, self.boards = revenge.is_won(board, attacks=True), revenge.boards
                if is_lost:
                    return False
        return True

    def _is_second_eye(self, board: Sketch, space: int, chains: list[int]) -> bool:
        """Whether the `space` is too large to be false, and a chain beside it has another eye."""
        if space.bit_count() <= _LARGEST_THROW_IN or around(space) & board.own:
            return False
        return any(
            not (eye & ~self._zone or around(eye) & board.other & ~chain)
            for chain in chains
            for eye in parts(board.liberties(chain) & ~space, board.own | board.empty)
        )
