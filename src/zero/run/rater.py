"""A run's Elo curve: each kept model plays a few earlier ones, on a share of the compute."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import jax

from zero.arena import elo
from zero.arena.match import Entry, Match, most_slots
from zero.arena.results import count
from zero.engine.player import SearchPlayer
from zero.errors import ZeroError
from zero.go import Go
from zero.nets import architectures
from zero.nets.config import NetworkConfig
from zero.nets.model import Model, read_model
from zero.nets.network import Network
from zero.run.storage import Counters
from zero.runtime import files
from zero.runtime.run_directory import RunDirectory
from zero.search.config import SearchConfig

FORMAT_VERSION = 1
# The search is small, to afford many games. It is the same in every run, so that curves compare.
SEARCH = SearchConfig(
    algorithm="gumbel", simulations=4, root_moves=16, opening_moves=0, score_weight=0
)
STEPS_BACK = (1, 2, 4)  # A model's opponents, counted back through the rated models.
MAX_GAMES = 384  # for one model; a TPU's share would buy thousands, to be played on one chip
# The run must grow by this share between rated models, since each fit takes longer than the last.
LEAST_GROWTH = 0.01


class Point(NamedTuple):
    iteration: int
    elo: float
    elo_interval: tuple[float, float]  # 95%, for the lead over the untrained network
    # The same with the first trained model's rating taken as exact. That model often sweeps the
    # untrained one, which leaves the curve's height far less certain than its shape.
    shape_interval: tuple[float, float]


class Result(NamedTuple):
    """How the model of one iteration did against that of an earlier one."""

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

    def __init__(self, run: RunDirectory, iteration: int, seed: int, share: float) -> None:
        """Continues after `iteration`. Later results were never checkpointed and come again."""
        self._run = run
        self._seed = seed
        self._share = share
        self._results: list[Result] = []
        self.curve = [Point(0, 0.0, (0.0, 0.0), (0.0, 0.0))]  # The untrained network is rated 0.
        if files.exists(run.ratings):
            with files.reading_json(run.ratings, FORMAT_VERSION) as stored:
                results = [Result(**result) for result in stored["results"]]
                self._record([result for result in results if result.iteration <= iteration])

    def rate(
        self,
        model: Model,
        counters: Counters,
        should_stop: Callable[[], bool],
        say: Callable[[str], None],
    ) -> Point | None:
        """Rates the run's latest model, if the share has paid for any games.

        A stop drops the games so far, and the resumed run plays the same ones again.
        """
        if not self._share or model.iteration <= self.curve[-1].iteration * (1 + LEAST_GROWTH):
            return None
        rated = list(itertools.islice(self._rated_models(model), max(STEPS_BACK)))
        pairs = self._affordable_games(counters, model.size) // 2
        opponents = [rated[back - 1] for back in STEPS_BACK if back <= len(rated)][:pairs]
        if not opponents:
            return None
        games, results = pairs // len(opponents) * 2, []
        say(f"Rating the model of iteration {model.iteration} in {games * len(opponents)} games.")
        for opponent in opponents:
            result = self._play(model, opponent, games, should_stop)
            if result is None:
                return None
            results.append(result)
        self._record(self._results + results)
        return self.curve[-1]

    def _rated_models(self, latest: Model) -> Iterator[Model]:
        """Newest first. A user may have deleted some, and a damaged one is as good as gone."""
        for point in reversed(self.curve):
            with contextlib.suppress(ZeroError):
                path = self._run.models.path(point.iteration)
                yield read_model(path, lambda shape: _network_like(latest, shape))

    def _affordable_games(self, counters: Counters, size: int) -> int:
        """An estimate from the length of the run's games. The next model makes up for its error."""
        earned = self._share * counters.evaluations
        spent = sum(result.evaluations for result in self._results)
        # Verdicts shorten self-play's games, but these are played out.
        length = max(counters.positions / counters.games, 4 / 3 * size**2)
        cost = length * (SEARCH.simulations + 1)
        return min(MAX_GAMES, max(0, int((earned - spent) / cost)))

    def _play(
        self, model: Model, earlier: Model, games: int, should_stop: Callable[[], bool]
    ) -> Result | None:
        if should_stop():
            return None
        iteration, opponent = model.iteration, earlier.iteration
        seed = self._seed << 64 | iteration << 32 | opponent
        # The slots never change, so that one compilation serves the whole run.
        match = Match(
            Go(model.size, model.komi), (entry(model), entry(earlier)), most_slots(), seed
        )
        points, moves = [], 0
        for game in match.play(range(games)):
            if should_stop():
                return None
            points.append(game.points)
            moves += len(game.actions)
        counts, evaluations = count(points), moves * (SEARCH.simulations + 1)
        return Result(iteration, opponent, counts.wins, counts.losses, counts.draws, evaluations)

    def _record(self, results: list[Result]) -> None:
        self._results, self.curve = results, _fit_curve(results)
        stored = {
            "curve": [point._asdict() for point in self.curve],
            "results": [result._asdict() for result in results],
        }
        self._run.lock.confirm()
        files.write_json(self._run.ratings, FORMAT_VERSION, stored)


def _network_like(model: Model, shape: NetworkConfig) -> Network:
    """An earlier model's network, which is the same unless the run has grown since."""
    return model.network if shape == model.network.config else architectures.own(shape)


def entry(model: Model) -> Entry:
    evaluate = model.network.evaluator(jax.device_put(model.variables))
    return Entry(str(model.iteration), SearchPlayer(evaluate, SEARCH))


def _fit_curve(results: list[Result]) -> list[Point]:
    """The whole curve is fitted again, since new games say something of the older models too."""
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
