"""How one game ended, and what a match's games add up to."""

import dataclasses
from collections.abc import Sequence

from zero import records
from zero.arena import elo
from zero.engine.player import Loss
from zero.go import BLACK, WHITE, Go
from zero.go.coordinates import COLOUR_LETTERS, COLOUR_NAMES
from zero.runtime.intervals import score_interval


@dataclasses.dataclass(frozen=True)
class Forfeit:
    """A game that a program lost by crashing, running out of time or playing an illegal move."""

    game: int  # numbered from 1, like the SGF files
    player: str
    colour: str
    cause: str


@dataclasses.dataclass(frozen=True)
class Played:
    """A finished game of a match."""

    game: Go
    number: int  # from 0; the match's first player has Black in the even ones
    names: tuple[str, str]  # Black's and White's
    actions: tuple[int, ...]
    ending: float | Loss  # Black's lead in points, or how the side to move resigned or forfeited

    @property
    def _to_move(self) -> int:
        return len(self.actions) % 2

    @property
    def first_colour(self) -> int:
        return self.number % 2

    @property
    def points(self) -> float:
        """The first player's points: 1 for a win, 0.5 for a draw and 0 for a loss."""
        if isinstance(self.ending, Loss):
            return float(self._to_move != self.first_colour)
        return float((self.ending > 0) == (self.first_colour == BLACK)) if self.ending else 0.5

    @property
    def forfeit(self) -> Forfeit | None:
        if not isinstance(self.ending, Loss) or self.ending.letter == "R":
            return None
        loser = self._to_move
        return Forfeit(self.number + 1, self.names[loser], COLOUR_NAMES[loser], self.ending.cause)

    @property
    def file_name(self) -> str:
        return f"{self.number + 1:04}.sgf"

    def sgf(self) -> str:
        if isinstance(self.ending, Loss):
            result = f"{COLOUR_LETTERS[1 - self._to_move]}+{self.ending.letter}"
            comment = f"{COLOUR_NAMES[self._to_move]} {self.ending.cause}"
        else:
            result, comment = records.result_text(self.ending), ""
        return records.to_sgf(
            self.actions,
            size=self.game.size,
            komi=self.game.komi,
            black=self.names[BLACK],
            white=self.names[WHITE],
            result=result,
            comment=comment,
        )


@dataclasses.dataclass(frozen=True)
class Counts:
    games: int
    wins: int
    losses: int
    draws: int


@dataclasses.dataclass(frozen=True)
class MatchResult(Counts):
    """A match from the first player's side, with 95% intervals. An infinite Elo figure is None."""

    distinct_games: int  # If this is far below `games`, the intervals are too narrow.
    score: float  # the share of the points, with half for a draw
    score_interval: tuple[float, float]
    elo: float | None
    elo_interval: tuple[float | None, float | None]
    as_black: Counts
    as_white: Counts
    forfeits: tuple[Forfeit, ...]  # by either player; each counts as that player's loss


def count(points: Sequence[float]) -> Counts:
    return Counts(len(points), points.count(1), points.count(0), points.count(0.5))


def summarise(played: Sequence[Played]) -> MatchResult:
    played = sorted(played, key=lambda game: game.number)
    points = [game.points for game in played]
    score = sum(points) / len(points)
    lead, least, most = elo.lead(score, len(points))
    return MatchResult(
        **dataclasses.asdict(count(points)),
        distinct_games=len({game.actions for game in played}),
        score=score,
        score_interval=score_interval(score, len(points)),
        elo=lead,
        elo_interval=(least, most),
        as_black=count([game.points for game in played if game.first_colour == BLACK]),
        as_white=count([game.points for game in played if game.first_colour == WHITE]),
        forfeits=tuple(game.forfeit for game in played if game.forfeit),
    )
