"""Turns a name, a path or a model into a player, for matches, ratings and searches."""

import dataclasses
import hashlib
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from zero.alphago.system import AlphaGo
from zero.engine.engine import Engine, EngineConfig
from zero.engine.evaluator import NetworkEvaluator
from zero.engine.player import RandomPlayer, SearchPlayer
from zero.engine.session import Session
from zero.errors import ZeroError
from zero.go import Go, State
from zero.gtp import player as gtp_player
from zero.gtp.player import DEFAULT_PROCESSES, GtpPlayer, Program
from zero.models import load_model, load_with_any_of
from zero.nets.model import Model
from zero.networks import Custom
from zero.runtime import devices, paths
from zero.runtime.run_directory import RunDirectory
from zero.search.config import SearchConfig
from zero.search.driver import tree_bytes
from zero.search.evaluation import Evaluator
from zero.search.result import SearchResult
from zero.settings import Settings, differences, setting

# The arena is imported where it is used. It loads SciPy's optimiser, which an engine doesn't need.
if TYPE_CHECKING:
    from zero.arena.arms import Arm
    from zero.arena.match import Entry
    from zero.arena.rating import Candidate, Rating
    from zero.arena.results import MatchResult
    from zero.run.opponents import Opponents

DEFAULT_SIMULATIONS = 32
DEFAULT_MATCH_GAMES = 100
DEFAULT_PAIRING_GAMES = 20
_BUILT_IN = ("random", "gnugo")

Source = Model | str | os.PathLike[str]
Search = int | Mapping[str, Any]  # a player's own simulations, or any settings of its search
Entrant = Source | tuple[Source, Search]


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
) -> "MatchResult":
    """Plays two entrants against each other, with colours alternating (docs/arena.md).

    An entrant is a model, the path of one, "random", "gnugo" or "gtp:COMMAND". `(model, 400)` and
    "PATH@400" give one model simulations of its own. `(model, {"algorithm": "puct"})` and
    "PATH@algorithm=puct" change any setting of its search.

    The size and komi default to those that the first model was trained with. Each side's first
    stone is drawn for it, unless `empty_board`. A GTP program has `move_seconds` a move and at most
    `processes` copies. With `out`, each game is added to that folder as SGF. `networks` are those
    of your own that a stored model needs.
    """
    from zero.arena.match import Match, run_match, slots_for

    limits = _Limits(games=games, move_seconds=move_seconds, processes=processes)
    config = _search_config(simulations, algorithm)
    named = [
        _resolve(entrant, place, config, limits, networks)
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
) -> "list[Rating]":
    """Elo ratings in the order of `players`, from `games` in each pairing (docs/arena.md).

    Players and terms are as for `play_match`, but a run directory stands for all its kept models.
    `anchor` names the player rated 0, by default the first. With `out`, the games are stored in
    that folder, and those already there are not played again.
    """
    from zero.arena.rating import RatingJob

    if isinstance(players, Model | str | os.PathLike):
        raise ZeroError("players must be a list, such as [run_dir]")
    limits = _Limits(games=games, move_seconds=move_seconds, processes=processes)
    config = _search_config(simulations, algorithm)
    entrants = [kept for entrant in players for kept in _kept_models(entrant)]
    resolved = [
        _resolve(entrant, place, config, limits, networks) for place, entrant in enumerate(entrants)
    ]
    named = list({each.name: each for each in resolved}.values())
    if len(named) < 2:
        raise ZeroError(f"ratings need at least two different players, not {len(named)}")
    anchored = 0 if anchor is None else _place_of(os.fspath(anchor), named)
    game = _game(named, size, komi)
    candidates = [_candidate(each, game, limits) for each in named]
    job = RatingJob(game, candidates, games, _checked_seed(seed))
    return job.run(None if out is None else paths.local(out), anchored)


def rate_arms(arms: Mapping[str, Sequence[Entrant]], **terms: Any) -> "list[Arm]":
    """Compares groups of runs, such as one recipe's seeds with another's (docs/arena.md).

    Each run's latest model is rated in one pool, on the terms of `rate_players`. The first arm's
    mean is rated 0, and an interval across its runs allows for the differences between seeds.
    """
    from zero.arena.arms import compare

    members = [_latest_model(entrant) for entrants in arms.values() for entrant in entrants]
    if len(arms) < 2 or min(map(len, arms.values())) < 2:
        raise ZeroError("a comparison needs at least two arms, each of at least two runs")
    ratings = rate_players(members, **terms)
    if len(ratings) < len(members):
        raise ZeroError("a run is named twice, and may be in only one arm, once")
    found = iter(ratings)
    return compare({name: [next(found) for _ in entrants] for name, entrants in arms.items()})


def opponents_of(
    names: Sequence[str], game: Go, games: int, networks: Sequence[Custom]
) -> "Opponents":
    """The outside models that a run plays, each with the small search of a run's own rating."""
    from zero.run.opponents import Opponents
    from zero.run.rater import SEARCH

    limits, entries = _Limits(games=games), []
    for name in dict.fromkeys(names):
        named = _resolve(name, 0, SEARCH, limits, networks)
        if named.program:
            raise ZeroError(f"opponents must be models, which play on the device, and not {name}")
        entries.append(_entry(named, game, limits))
    return Opponents(entries, games)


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
    config = _search_config(simulations, algorithm).replace(score_weight=0)
    player = _search_player(model, config, positions.size, batch)
    key = jax.random.key(_checked_seed(seed))
    return player.search(positions, key, explore=jnp.zeros(batch, bool))


def engine_of(model: Model, config: EngineConfig) -> Engine:
    only_size = None if model.network.fits_any_board else model.size
    if isinstance(model, AlphaGo):
        session = Session(model.evaluator(), config=model.search_config(model.mix.leaves))
    else:
        session = Session(NetworkEvaluator(model.network.predictor(model.variables)))
    return Engine(session, config, only_size)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Limits(Settings):
    games: int = setting(DEFAULT_MATCH_GAMES, "games between two players", low=1, high=1_000_000)
    move_seconds: int | None = setting(None, "seconds for each move of a GTP program", low=1)
    processes: int = setting(
        DEFAULT_PROCESSES, "the most copies of each GTP program", low=1, high=64
    )


class _Named(NamedTuple):
    """An entrant before the board is known. With no model and no program, it plays at random."""

    name: str
    config: SearchConfig
    model: Model | None = None
    program: Program | None = None


def _split_search(entrant: Entrant) -> tuple[Model | str, dict[str, Any]]:
    """The player, and what it changes in its search."""
    source, search = entrant if isinstance(entrant, tuple) else (entrant, {})
    changes = dict(search) if isinstance(search, Mapping) else {"simulations": search}
    if isinstance(source, Model):
        return source, changes
    text = os.fspath(source)
    suffixed = re.fullmatch(r"(.+)@((?:[0-9]{1,9}|[\w-]+=[^,@/]*)(?:,[\w-]+=[^,@/]*)*)", text)
    if not suffixed or text.startswith("gtp:") or os.path.exists(os.path.expanduser(text)):
        return text, changes
    for word in suffixed[2].split(","):
        name, _, value = word.rpartition("=")
        changes[name.replace("-", "_") or "simulations"] = _setting_from(value)
    return suffixed[1], changes


def _setting_from(word: str) -> Any:
    """A number, true or false, or else the word itself."""
    try:
        return int(word) if word.isdigit() else float(word)
    except ValueError:
        return {"true": True, "false": False}.get(word.lower(), word)


def _is_model(source: str) -> bool:
    return source not in _BUILT_IN and not source.startswith("gtp:")


def _kept_models(entrant: Entrant) -> list[Entrant]:
    """A run directory's models, or else the entrant alone."""
    source, changes = _split_search(entrant)
    if isinstance(source, Model) or not _is_model(source):
        return [entrant]
    run = RunDirectory(source)
    paths = [run.models.path(number) for number in run.models.numbers()]
    return [(path, changes) for path in paths] or [entrant]


def _latest_model(entrant: Entrant) -> Entrant:
    return _kept_models(entrant)[-1]


def _resolve(
    entrant: Entrant, place: int, config: SearchConfig, limits: _Limits, networks: Sequence[Custom]
) -> _Named:
    source, changes = _split_search(entrant)
    name = f"model {place + 1}" if isinstance(source, Model) else _printable(source)
    if isinstance(source, Model) or _is_model(source):
        model = source if isinstance(source, Model) else load_with_any_of(source, networks)
        if isinstance(model, AlphaGo) and changes.keys() - {"simulations"}:
            raise ZeroError(f"{name} has the 2016 search, whose settings are stored in the model")
        words = [
            str(value) if key == "simulations" else f"{key}={value}"
            for key, value in changes.items()
        ]
        if "algorithm" in changes:  # It brings its own defaults.
            config = _search_config(config.simulations, changes["algorithm"])
        return _Named(name + "@" * bool(words) + ",".join(words), config.replace(**changes), model)
    if changes:
        raise ZeroError(f"only a model has simulations, and {name} is not one")
    if source == "random":
        return _Named(name, config)
    if source == "gnugo":
        return _Named(name, config, program=gtp_player.gnugo(limits.move_seconds))
    try:
        command = shlex.split(source.removeprefix("gtp:"))
    except ValueError as error:
        raise ZeroError(f"can't split {name} into words: {error}") from None
    if not command:
        raise ZeroError("gtp: needs a command, as in 'gtp:gnugo --mode gtp'")
    return _Named(name, config, program=Program(name, tuple(command), limits.move_seconds))


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def _place_of(anchor: str, named: list[_Named]) -> int:
    for place, each in enumerate(named):
        if os.path.normpath(each.name) == os.path.normpath(_printable(anchor)):
            return place
    raise ZeroError(
        f"the anchor {anchor} is not among the players, which go from {named[0].name} "
        f"to {named[-1].name}"
    )


def _game(named: list[_Named], size: int | None, komi: float | None) -> Go:
    default = next((each.model for each in named if each.model), Go())
    return Go(default.size if size is None else size, default.komi if komi is None else komi)


def _entry(named: _Named, game: Go, limits: _Limits) -> "Entry":
    from zero.arena.match import Entry, most_slots

    if named.program:
        return Entry(named.name, GtpPlayer(named.program, limits.processes))
    if named.model:
        batch = min(limits.games, max(most_slots(limits.games), limits.processes))
        return Entry(named.name, _search_player(named.model, named.config, game.size, batch))
    return Entry(named.name, RandomPlayer())


def _candidate(named: _Named, game: Go, limits: _Limits) -> "Candidate":
    from zero.arena.rating import Candidate

    iteration = named.model.iteration if named.model else None
    return Candidate(_entry(named, game, limits), _identity(named), iteration)


def _identity(named: _Named) -> str:
    """What a player is, whatever its name: its settings, and a digest of its weights or files.

    Stored games are found by this text, so it is part of their format.
    """
    digest = hashlib.sha256()
    if named.model:
        used, search = named.model.variables, named.config.algorithm
        if isinstance(named.model, AlphaGo):
            used = {name: part.variables for name, part in named.model.parts.items()}
            search = str(dataclasses.asdict(named.model.mix))
        usual = _search_config(named.config.simulations, named.config.algorithm)
        search += "".join(f", {name}={new}" for name, _, new in differences(usual, named.config))
        for weights in jax.tree.leaves(used):
            digest.update(np.asarray(weights).tobytes())
        return f"model {digest.hexdigest()[:16]}, {search}, {named.config.simulations} simulations"
    if named.program:
        command, seconds = named.program.command, named.program.move_seconds
        for path in filter(os.path.isfile, (word.rpartition("=")[2] for word in command)):
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return f"{shlex.join(command)}, files {digest.hexdigest()[:16]}, move_seconds={seconds}"
    return "random"


def _search_config(simulations: int, algorithm: str) -> SearchConfig:
    config = SearchConfig(
        algorithm=algorithm, simulations=simulations, root_moves=16, opening_moves=0
    )
    if algorithm == "paper":
        return config.replace(score_weight=0, pass_lookahead=False, leaf_symmetries=True)
    return config


def _search_player(model: Model, config: SearchConfig, size: int, batch: int) -> SearchPlayer:
    model.require_size(size)
    evaluate: Evaluator = model.network.evaluator(model.variables)
    if isinstance(model, AlphaGo):
        evaluate, config = model.evaluator(), model.search_config(config.simulations)
    devices.require_memory({"search trees (simulations)": batch * tree_bytes(config, size)})
    return SearchPlayer(evaluate, config)


def _checked_seed(seed: int) -> int:
    if not 0 <= seed < 2**32:
        raise ZeroError(f"seed must be from 0 to {2**32 - 1}, not {seed}")
    return seed
