"""A run's games against fixed outside models, whose results mean the same in every run."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

from zero.arena import elo
from zero.arena.match import Entry, Match, slots_for
from zero.arena.results import count
from zero.go import Go
from zero.nets.model import Model
from zero.run import rater
from zero.runtime import files
from zero.runtime.run_directory import RunDirectory

FORMAT_VERSION = 1


class Opponent(NamedTuple):
    entry: Entry
    terms: str  # its weights, its search, the board and the komi: what makes results comparable
    games: int  # against each kept model


class Result(NamedTuple):
    """How the model of one iteration did against one opponent."""

    iteration: int
    opponent: str
    terms: str
    wins: int
    losses: int
    draws: int

    @property
    def games(self) -> int:
        return self.wins + self.losses + self.draws

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    def elo(self) -> tuple[float | None, float | None, float | None]:
        """Its lead, and the ends of a 95% interval. What a clean sweep leaves unbounded is None."""
        return elo.lead(self.score, self.games)

    def figures(self) -> dict[str, float]:
        """For TensorBoard."""
        found = {"score_against": self.score, "elo_against": self.elo()[0]}
        return {f"{name}/{self.opponent}": x for name, x in found.items() if x is not None}


def stored_results(run: RunDirectory) -> list[Result]:
    if not files.exists(run.opponents):
        return []
    with files.reading_json(run.opponents, FORMAT_VERSION) as stored:
        return [Result(*(each[name] for name in Result._fields)) for each in stored["results"]]


class OpponentMatches:
    """They write only `opponents.json`, so they can't alter training."""

    def __init__(self, run: RunDirectory, iteration: int, opponents: Sequence[Opponent]) -> None:
        """Continues after `iteration`. Later results were never checkpointed and come again."""
        self._run, self._opponents = run, opponents
        self._results = stored_results(run)
        kept = [each for each in self._results if each.iteration <= iteration]
        if kept != self._results:
            self._record(kept)

    def play(
        self, model: Model, should_stop: Callable[[], bool], say: Callable[[str], None]
    ) -> list[Result]:
        """Plays each opponent that the model has yet to meet. A stop drops the match under way."""
        found: list[Result] = []
        for entry, terms, games in self._opponents:
            met = {each.terms for each in self._results if each.iteration == model.iteration}
            if terms in met or not model.iteration or should_stop():
                continue
            say(f"The model of iteration {model.iteration} plays {entry.name}.")
            entries = rater.entry(model), entry
            slots = slots_for(games, [each.player for each in entries])
            # The seed is fixed, so every model of every run gets the same openings.
            match, points = Match(Go(model.size, model.komi), entries, slots, seed=0), []
            for game in match.play(range(games)):
                if should_stop():
                    return found
                points.append(game.points)
            _, *counts = dataclasses.astuple(count(points))
            found.append(Result(model.iteration, entry.name, terms, *counts))
            self._record([*self._results, found[-1]])
            say(f"It scored {found[-1].score:.0%} in {games} games.")
        return found

    def _record(self, results: list[Result]) -> None:
        self._results, rows = results, []
        for result in results:
            lead, *interval = result.elo()
            rows.append(result._asdict() | {"elo": lead, "elo_interval": interval})
        self._run.lock.confirm()
        files.write_json(self._run.opponents, FORMAT_VERSION, {"results": rows})
