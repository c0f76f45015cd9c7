"""A run's Elo curve: each kept model plays a few earlier ones, on a share of the compute."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

from zero.arena import elo
from zero.arena.match import Entry, Match, most_slots
from zero.arena.results import count
from zero.engine.player import SearchPlayer
from zero.nets.model import load_model
from zero.runtime import files
from zero.runtime.run_directory import RunDirectory
from zero.search.config import SearchConfig
from zero.train.programs import Programs
from zero.train.storage import Counters

FORMAT_VERSION = 1
# Small, to afford many games, and the same in every run, whatever its self-play searches with.
SEARCH = SearchConfig(
    algorithm="gumbel", simulations=4, root_moves=16, opening_moves=0, score_weight=0
)
STEPS_BACK = (1, 2, 4)  # A model's opponents, counted back through the rated models.
MAX_GAMES = 384  # for one model; a TPU's share would buy thousands, to be played on one chip
# The run grows by this share between rated models, so ever longer fits come ever more rarely.
LEAST_GROWTH = 0.01


class Point(NamedTuple):
    iteration: int
    elo: float
    elo_interval: tuple[float, float]  # 95%, for the lead over the untrained network
    # The same with the first trained model's rating taken as exact. That model often sweeps the
    # untrained one, which leaves the curve's height far less certain than its shape.
    shape_interval: tuple[float, float]


class Result(NamedTuple):
    """Of the model of one iteration, against that of an earlier one."""

    iteration: int
    opponent: int
    wins: int
    losses: int
    draws: int
    evaluations: int


def stored_curve(run: RunDirectory) -> list[Point]:
    if not files.exists(run.ratings):
        return []
    with files.reading_json(run.ratings, FORMAT_VERSION) as stored:
        return [Point(**point) for point in stored["curve"]]


class Rater:
    """Reads only stored models, and writes only `ratings.json`, so it can't alter training."""

    def __init__(self, run: RunDirectory, programs: Programs, iteration: int) -> None:
        """Continues after `iteration`. Later results were never checkpointed and come again."""
        self._run = run
        self._programs = programs
        self._results: list[Result] = []
        self.curve = _fit_curve([])
        if files.exists(run.ratings):
            with files.reading_json(run.ratings, FORMAT_VERSION) as stored:
                results = [Result(**result) for result in stored["results"]]
                self._record([result for result in results if result.iteration <= iteration])

    def rate(self, counters: Counters, should_stop: Callable[[], bool]) -> Point | None:
        """Rates this iteration's model, if it is a kept one and the share has paid for games.

        A stop drops the games so far, and the resumed run plays the same ones again.
        """
        iteration, config = counters.iteration, self._programs.config
        is_too_soon = iteration <= self.curve[-1].iteration * (1 + LEAST_GROWTH)
        if iteration % config.model_interval or is_too_soon:
            return None
        # A user may have deleted models to save space.
        earlier = (point.iteration for point in reversed(self.curve))
        kept = (each for each in earlier if files.exists(self._run.models.path(each)))
        rated = list(itertools.islice(kept, max(STEPS_BACK)))
        pairs = self._affordable_games(counters) // 2
        opponents = [rated[back - 1] for back in STEPS_BACK if back <= len(rated)][:pairs]
        results = []
        for opponent in opponents:
            result = self._play(iteration, opponent, pairs // len(opponents) * 2, should_stop)
            if result is None:
                return None
            results.append(result)
        if not results:
            return None
        self._record(self._results + results)
        return self.curve[-1]

    def _affordable_games(self, counters: Counters) -> int:
        """Judged by the length of self-play's games. An error is made up for at the next model."""
        config = self._programs.config
        earned = config.rating_share * counters.evaluations(config)
        spent = sum(result.evaluations for result in self._results)
        # Verdicts shorten self-play's games, but these are played out.
        length = max(counters.positions / counters.games, 4 / 3 * config.size**2)
        cost = length * (SEARCH.simulations + 1)
        return min(MAX_GAMES, max(0, int((earned - spent) / cost)))

    def _play(
        self, iteration: int, opponent: int, games: int, should_stop: Callable[[], bool]
    ) -> Result | None:
        if should_stop():
            return None
        entries = self._entry(iteration), self._entry(opponent)
        seed = self._programs.config.seed << 64 | iteration << 32 | opponent
        # The slots never change, so that one compilation serves the whole run.
        match = Match(self._programs.game, entries, most_slots(), seed)
        points, moves = [], 0
        for game in match.play(range(games)):
            if should_stop():
                return None
            points.append(game.points)
            moves += len(game.actions)
        counts, evaluations = count(points), moves * (SEARCH.simulations + 1)
        return Result(iteration, opponent, counts.wins, counts.losses, counts.draws, evaluations)

    def _entry(self, iteration: int) -> Entry:
        network = self._programs.network
        model = load_model(self._run.models.path(iteration), network=network.custom)
        return Entry(str(iteration), SearchPlayer(network.evaluator(model.variables), SEARCH))

    def _record(self, results: list[Result]) -> None:
        self._results, self.curve = results, _fit_curve(results)
        stored = {
            "curve": [point._asdict() for point in self.curve],
            "results": [result._asdict() for result in results],
        }
        self._run.lock.confirm()
        files.write_json(self._run.ratings, FORMAT_VERSION, stored)


def _fit_curve(results: list[Result]) -> list[Point]:
    """All of it afresh, since new games say something of the older models too."""
    iterations = sorted({0, *(result.iteration for result in results)})
    pairings = [
        elo.Pairing(iterations.index(iteration), iterations.index(opponent), wins, losses, draws)
        for iteration, opponent, wins, losses, draws, _ in results
    ]
    ratings, margins = elo.fit(len(iterations), pairings, anchor=0)
    _, shape_margins = elo.fit(len(iterations), pairings, anchor=1)
    shape_margins[0] = 0
    rows = zip(iterations, ratings.tolist(), margins.tolist(), shape_margins.tolist(), strict=True)
    return [
        Point(iteration, rating, (rating - wide, rating + wide), (rating - narrow, rating + narrow))
        for iteration, rating, wide, narrow in rows
    ]
