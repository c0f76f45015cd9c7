"""The library's matches, ratings and searches, between players that are given by name."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from zero.arena.arms import Arm, compare
from zero.arena.match import Entry, Match, run_match, slots_for
from zero.arena.rating import DEFAULT_OPPONENTS, Candidate, Rating, RatingJob
from zero.arena.results import MatchResult
from zero.errors import ZeroError, printable
from zero.go import Go, State
from zero.gtp.player import DEFAULT_PROCESSES
from zero.models import load_model
from zero.nets.model import Model
from zero.networks import Custom
from zero.players import (
    Entrant,
    Named,
    Source,
    entry,
    identity,
    kept_models,
    name_of,
    resolve,
    search_config,
    search_player,
)
from zero.runtime import paths
from zero.search.result import SearchResult
from zero.settings import Settings, setting

DEFAULT_SIMULATIONS = 32
DEFAULT_MATCH_GAMES = 100
DEFAULT_PAIRING_GAMES = 20


def play_match(
    first: Entrant,
    second: Entrant,
    *,
    games: int = DEFAULT_MATCH_GAMES,
    size: int | None = None,
    komi: float | None = None,
    simulations: int = DEFAULT_SIMULATIONS,
    algorithm: str = "gumbel",
    seed: int = 0,
    empty_board: bool = False,
    move_seconds: int | None = None,
    processes: int = DEFAULT_PROCESSES,
    out: str | os.PathLike[str] | None = None,
    networks: Sequence[Custom] = (),
) -> MatchResult:
    """Plays two entrants against each other, with colours alternating (docs/arena.md).

    An entrant is a model, the path of one, "random", "gnugo" or "gtp:COMMAND". `(model, 400)` and
    "PATH@400" give one model simulations of its own. `(model, {"algorithm": "puct"})` and
    "PATH@algorithm=puct" change any setting of its search.

    The size and komi default to those that the first model was trained with. Each side's first
    stone is drawn for it, unless `empty_board`. A GTP program has `move_seconds` a move and at most
    `processes` copies. With `out`, each game is added to that folder as SGF. `networks` are those
    of your own that a stored model needs.
    """
    limits = _Limits(games=games, move_seconds=move_seconds, processes=processes)
    config = search_config(simulations, algorithm)
    named = [
        resolve(entrant, place, config, move_seconds, networks)
        for place, entrant in enumerate([first, second])
    ]
    game = _game(named, size, komi)
    one, other = (_entry(each, game, limits) for each in named)
    slots = slots_for(games, (one.player, other.player))
    match = Match(game, (one, other), slots, _checked_seed(seed), empty_board)
    return run_match(match, games, None if out is None else paths.local(out))


def rate_players(
    players: Sequence[Entrant],
    *,
    games: int = DEFAULT_PAIRING_GAMES,
    opponents: int = DEFAULT_OPPONENTS,
    anchor: str | os.PathLike[str] | None = None,
    size: int | None = None,
    komi: float | None = None,
    simulations: int = DEFAULT_SIMULATIONS,
    algorithm: str = "gumbel",
    seed: int = 0,
    move_seconds: int | None = None,
    processes: int = DEFAULT_PROCESSES,
    out: str | os.PathLike[str] | None = None,
    networks: Sequence[Custom] = (),
) -> list[Rating]:
    """Elo ratings in the order of `players`, from `games` in each pairing (docs/arena.md).

    Players and terms are as for `play_match`, but a run directory stands for all its kept models.
    Each meets at least so many `opponents`. `anchor` names the player rated 0, by default the
    first. With `out`, the games are stored in that folder, and those already there are not played
    again.
    """
    if isinstance(players, Model | str | os.PathLike):
        raise ZeroError("players must be a list, such as [run_dir]")
    limits = _Limits(
        games=games, opponents=opponents, move_seconds=move_seconds, processes=processes
    )
    config = search_config(simulations, algorithm)
    entrants = [kept for entrant in players for kept in kept_models(entrant)]
    resolved = [
        resolve(entrant, place, config, move_seconds, networks)
        for place, entrant in enumerate(entrants)
    ]
    named = list({each.name: each for each in resolved}.values())
    if len(named) < 2:
        raise ZeroError(f"ratings need at least two different players, not {len(named)}")
    anchored = 0 if anchor is None else _place_of(os.fspath(anchor), named)
    game = _game(named, size, komi)
    candidates = [_candidate(each, game, limits) for each in named]
    job = RatingJob(game, candidates, games, _checked_seed(seed), opponents)
    return job.run(None if out is None else paths.local(out), anchored)


def rate_arms(arms: Mapping[str, Sequence[Entrant]], **terms: Any) -> list[Arm]:
    """Compares groups of runs, such as one recipe's seeds with another's (docs/arena.md).

    Each run's latest model is rated in one pool, on the terms of `rate_players`. The first arm's
    mean is rated 0, and an interval across its runs allows for the differences between seeds.
    """
    members = [kept_models(entrant)[-1] for entrants in arms.values() for entrant in entrants]
    if len(arms) < 2 or min(map(len, arms.values())) < 2:
        raise ZeroError("a comparison needs at least two arms, each of at least two runs")
    if len({name_of(member, place) for place, member in enumerate(members)}) < len(members):
        raise ZeroError("a run is named twice, and may be in only one arm, once")
    found = iter(rate_players(members, **terms))
    return compare({name: [next(found) for _ in entrants] for name, entrants in arms.items()})


def search_positions(
    model: Source,
    states: State,
    *,
    simulations: int = DEFAULT_SIMULATIONS,
    algorithm: str = "gumbel",
    seed: int = 0,
) -> SearchResult:
    """Searches a batch of unfinished games for their best moves, with no exploration noise."""
    model = model if isinstance(model, Model) else load_model(model)
    positions = states.batched_position()
    batch = len(positions.moves)
    # A batched search could remove the utility of the lead from its values only roughly.
    config = search_config(simulations, algorithm).replace(score_weight=0)
    player = search_player(model, config, positions.size, batch)
    key = jax.random.key(_checked_seed(seed))
    return player.search(positions, key, explore=jnp.zeros(batch, bool))


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Limits(Settings):
    games: int = setting(DEFAULT_MATCH_GAMES, "games between two players", low=1, high=1_000_000)
    opponents: int = setting(DEFAULT_OPPONENTS, "opponents for each rated player", low=1)
    move_seconds: int | None = setting(None, "seconds for each move of a GTP program", low=1)
    processes: int = setting(
        DEFAULT_PROCESSES, "the most copies of each GTP program", low=1, high=64
    )


def _place_of(anchor: str, named: list[Named]) -> int:
    for place, each in enumerate(named):
        if os.path.normpath(each.name) == os.path.normpath(printable(anchor)):
            return place
    raise ZeroError(
        f"the anchor {anchor} is not among the players, which go from {named[0].name} "
        f"to {named[-1].name}"
    )


def _game(named: list[Named], size: int | None, komi: float | None) -> Go:
    default = next((each.model for each in named if each.model), Go())
    return Go(default.size if size is None else size, default.komi if komi is None else komi)


def _entry(named: Named, game: Go, limits: _Limits) -> Entry:
    return entry(named, game.size, limits.games, limits.processes)


def _candidate(named: Named, game: Go, limits: _Limits) -> Candidate:
    iteration = named.model.iteration if named.model else None
    return Candidate(_entry(named, game, limits), identity(named), iteration)


def _checked_seed(seed: int) -> int:
    if not 0 <= seed < 2**32:
        raise ZeroError(f"seed must be from 0 to {2**32 - 1}, not {seed}")
    return seed
