"""Turns a name, a path or a model into a player, or into an engine."""

import dataclasses
import hashlib
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from zero.alphago.system import AlphaGo
from zero.arena.match import Entry, most_slots
from zero.engine.calibration import needs_sharpening
from zero.engine.config import EngineConfig
from zero.engine.engine import Engine
from zero.engine.evaluator import EngineEvaluator, NetworkEvaluator
from zero.engine.player import RandomPlayer, SearchPlayer
from zero.engine.session import NODES, Session
from zero.errors import ZeroError, printable
from zero.gtp import player as gtp_player
from zero.gtp.player import Program
from zero.models import load_with_any_of
from zero.nets.model import Model
from zero.networks import Custom
from zero.runtime import devices
from zero.runtime.run_directory import RunDirectory
from zero.search.config import DEEP_SEARCH, SearchConfig
from zero.search.driver import tree_bytes
from zero.search.evaluation import Evaluator
from zero.search.signature import signature
from zero.settings import differences

_BUILT_IN = ("random", "gnugo")
_FOR_SELF_PLAY = (
    "opening_moves",
    "temperature",
    "tempered_targets",
    "keep_subtree",
    "noise_fraction",
    "noise_concentration",
)
# The signatures of the searches whose stored games name none.
_UNSIGNED = {"gumbel": "c2a548e5", "puct": "aff887c8", "paper": "24a30346"}
_SIGNED_SIMULATIONS = 24

Source = Model | str | os.PathLike[str]
Search = int | Mapping[str, Any]  # a player's own simulations, or any settings of its search
Entrant = Source | tuple[Source, Search]


def engine_of(model: Model, config: EngineConfig) -> Engine:
    return engines_of(model, config, count=1)[0]


def engines_of(model: Model, config: EngineConfig, count: int, nodes: int = NODES) -> list[Engine]:
    """Engines whose sessions can `advance_together`."""
    only_size = None if model.network.fits_any_board else model.size
    evaluator: EngineEvaluator
    search: SearchConfig
    if isinstance(model, AlphaGo):
        evaluator, search = model.evaluator(), model.search_config(model.mix.leaves)
        sharpens = False
    else:
        evaluator = NetworkEvaluator(model.network.predictor(model.variables), count)
        search, sharpens = DEEP_SEARCH, needs_sharpening(model)
    sessions = [Session(evaluator, nodes, search, sharpens) for _ in range(count)]
    return [Engine(session, config, only_size) for session in sessions]


class Named(NamedTuple):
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


def kept_models(entrant: Entrant) -> list[Entrant]:
    """A run directory's models, or else the entrant alone."""
    source, changes = _split_search(entrant)
    if isinstance(source, Model) or not _is_model(source):
        return [entrant]
    run = RunDirectory(source)
    paths = [run.models.path(number) for number in run.models.numbers()]
    return [(path, changes) for path in paths] or [entrant]


def name_of(entrant: Entrant, place: int) -> str:
    source, changes = _split_search(entrant)
    name = f"model {place + 1}" if isinstance(source, Model) else printable(source)
    words = [str(new) if key == "simulations" else f"{key}={new}" for key, new in changes.items()]
    return name + "@" * bool(words) + ",".join(words)


def resolve(
    entrant: Entrant,
    place: int,
    config: SearchConfig,
    move_seconds: int | None,
    networks: Sequence[Custom],
) -> Named:
    source, changes = _split_search(entrant)
    name = name_of((source, {}), place)
    if isinstance(source, Model) or _is_model(source):
        model = source if isinstance(source, Model) else load_with_any_of(source, networks)
        if isinstance(model, AlphaGo) and changes.keys() - {"simulations"}:
            raise ZeroError(f"{name} has the 2016 search, whose settings are stored in the model")
        if idle := [setting for setting in _FOR_SELF_PLAY if setting in changes]:
            raise ZeroError(f"{idle[0]} acts only in self-play, so {name} can't have it in a match")
        if "algorithm" in changes:  # It brings its own defaults.
            config = search_config(config.simulations, changes["algorithm"])
        return Named(name_of(entrant, place), config.replace(**changes), model)
    if changes:
        raise ZeroError(f"only a model has simulations, and {name} is not one")
    if source == "random":
        return Named(name, config)
    if source == "gnugo":
        return Named(name, config, program=gtp_player.gnugo(move_seconds))
    try:
        command = shlex.split(source.removeprefix("gtp:"))
    except ValueError as error:
        raise ZeroError(f"can't split {name} into words: {error}") from None
    if not command:
        raise ZeroError("gtp: needs a command, as in 'gtp:gnugo --mode gtp'")
    return Named(name, config, program=Program(name, tuple(command), move_seconds))


def identity(named: Named) -> str:
    """What a player is, whatever its name: its settings, and a digest of its weights or files.

    Stored games are found by this text, so it is part of their format.
    """
    if named.model:
        search = named.config.algorithm
        usual = search_config(named.config.simulations, search)
        if isinstance(named.model, AlphaGo):
            search = str(dataclasses.asdict(named.model.mix))
        search += "".join(f", {name}={new}" for name, _, new in differences(usual, named.config))
        algorithm = "paper" if isinstance(named.model, AlphaGo) else named.config.algorithm
        signed = signature(search_config(_SIGNED_SIMULATIONS, algorithm))
        search += "" if signed == _UNSIGNED[algorithm] else f", search {signed}"
        return f"model {named.model.digest()}, {search}, {named.config.simulations} simulations"
    if named.program:
        command, seconds = named.program.command, named.program.move_seconds
        digest = hashlib.sha256()
        for path in _files_of(command):
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return f"{shlex.join(command)}, files {digest.hexdigest()[:16]}, move_seconds={seconds}"
    return "random"


def _files_of(command: Sequence[str]) -> Iterator[Path]:
    """Those that decide how a program plays: any that it names, and Zero's own if it is Zero."""
    for path in (word.rpartition("=")[2] for word in command):
        if os.path.isfile(path):
            yield Path(path)
        elif os.path.isdir(path):
            yield from sorted(Path(path).glob("models/*.npz"))[-1:]
    if "zero" in map(os.path.basename, command[:3]):
        for package in ("engine", "search"):
            yield from sorted(Path(__file__).with_name(package).glob("*.py"))
        yield Path(__file__).with_name("nets") / "default.npz"


def search_config(simulations: int, algorithm: str) -> SearchConfig:
    config = SearchConfig(
        algorithm=algorithm, simulations=simulations, root_moves=16, opening_moves=0
    )
    if algorithm == "paper":
        return config.replace(score_weight=0, pass_lookahead=False, leaf_symmetries=True)
    return config


def entry(named: Named, size: int, games: int, processes: int = 1) -> Entry:
    """The player for a match of so many games, beside at most `processes` copies of a program."""
    if named.program:
        return Entry(named.name, gtp_player.GtpPlayer(named.program, processes))
    if named.model:
        batch = min(games, max(most_slots(games), processes))
        return Entry(named.name, search_player(named.model, named.config, size, batch))
    return Entry(named.name, RandomPlayer())


def search_player(model: Model, config: SearchConfig, size: int, batch: int) -> SearchPlayer:
    model.require_size(size)
    evaluate: Evaluator = model.network.evaluator(model.variables)
    if isinstance(model, AlphaGo):
        evaluate, config = model.evaluator(), model.search_config(config.simulations)
    devices.require_memory({"search trees (simulations)": batch * tree_bytes(config, size)})
    return SearchPlayer(evaluate, config)
