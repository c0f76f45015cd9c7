"""`zero match`: plays two players against each other."""

import argparse
import dataclasses
import json
from datetime import datetime
from typing import Any

from zero.arena.results import Counts, MatchResult
from zero.cli import own_code
from zero.contests import DEFAULT_MATCH_GAMES, DEFAULT_SIMULATIONS, play_match
from zero.gtp.player import DEFAULT_MOVE_SECONDS, DEFAULT_PROCESSES
from zero.runtime import process, progress
from zero.search.config import ALGORITHMS

PLAYERS = (
    "a run directory, a model file, a KataGo network, `default`, `random`, `gnugo` or "
    "`gtp:COMMAND`; write MODEL@N to give one model N simulations a move, and "
    "MODEL@N,algorithm=puct for other settings of its search"
)
_SHARED_OPTIONS = (
    "games",
    "size",
    "komi",
    "simulations",
    "algorithm",
    "seed",
    "move_seconds",
    "processes",
)


def add_shared_flags(parser: argparse.ArgumentParser, games: int) -> None:
    """Adds the flags that `zero match` and `zero rate` both have."""
    add = parser.add_argument
    add(
        "--games",
        type=int,
        default=games,
        metavar="N",
        help="how many games each pair of players plays [%(default)s]",
    )
    add(
        "--size",
        type=int,
        metavar="S",
        help="the board's size [the size that the first model was trained on, or 9 with no model]",
    )
    add(
        "--komi",
        type=float,
        metavar="K",
        help="the komi [the komi that the first model was trained with, or 7.5 with no model]",
    )
    add(
        "--simulations",
        type=int,
        default=DEFAULT_SIMULATIONS,
        metavar="N",
        help="simulations a move, for each model that isn't written as MODEL@N [%(default)s]",
    )
    add(
        "--algorithm",
        choices=ALGORITHMS,
        default="gumbel",
        help="the search algorithm of each model that names none [%(default)s]",
    )
    add(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="the seed of the openings and of the players' random choices [%(default)s]",
    )
    add(
        "--move-seconds",
        type=int,
        metavar="N",
        help="the seconds a move that a GTP program is told it has; it forfeits if it overruns "
        f"[{DEFAULT_MOVE_SECONDS} seconds, which the program is not told]",
    )
    add(
        "--processes",
        type=int,
        default=DEFAULT_PROCESSES,
        metavar="N",
        help="how many copies of a GTP program may run at once, one for each game [%(default)s]",
    )
    own_code.add_network(parser, action="append", default=[])
    add("--json", action="store_true", help="print the result as JSON")


def shared_options(arguments: argparse.Namespace) -> dict[str, Any]:
    networks = own_code.load_each(arguments.network)
    return {name: getattr(arguments, name) for name in _SHARED_OPTIONS} | {"networks": networks}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="A", help=f"the player whose results are shown: {PLAYERS}")
    add("second", metavar="B", help="its opponent, in any of the same forms")
    add_shared_flags(parser, DEFAULT_MATCH_GAMES)
    add(
        "--empty-board",
        action="store_true",
        help="start every game from the empty board, not from a random two-stone opening",
    )
    add(
        "--out",
        default=f"runs/matches/{datetime.now():%Y-%m-%d-%H%M%S-%f}",
        metavar="DIR",
        help="the folder in which each game is saved as SGF [runs/matches/DATE-TIME]",
    )


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    first, second, out = arguments.first, arguments.second, arguments.out
    result = play_match(
        first, second, empty_board=arguments.empty_board, out=out, **shared_options(arguments)
    )
    if arguments.json:
        print(json.dumps(dataclasses.asdict(result) | {"out": out}, allow_nan=False))
    else:
        progress.tell(*_lines(first, second, result), f"The games are in {out}")


def _lines(first: str, second: str, result: MatchResult) -> list[str]:
    low, high = result.score_interval
    elo_low, elo_high = (_elo(end) for end in result.elo_interval)
    return [
        f"{first} {_counts(result)} against {second} ({result.distinct_games} distinct)",
        f"  as Black: {_counts(result.as_black)}",
        f"  as White: {_counts(result.as_white)}",
        f"  score: {result.score:.1%} (95% interval {low:.1%} to {high:.1%})",
        f"  Elo difference: {_elo(result.elo)} (95% interval {elo_low} to {elo_high})",
        *(
            f"Game {forfeit.game} was forfeited: {forfeit.player}, as {forfeit.colour}, "
            f"{forfeit.cause}"
            for forfeit in result.forfeits
        ),
    ]


def _counts(counts: Counts) -> str:
    return (
        f"won {counts.wins}, lost {counts.losses} and drew {counts.draws} of {counts.games} games"
    )


def _elo(difference: float | None) -> str:
    return "unbounded" if difference is None else f"{difference:+z.0f}"
