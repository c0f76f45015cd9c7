import argparse
import dataclasses
import json
import time
from typing import Any

from zero.arena.results import Counts, MatchResult
from zero.gtp.player import DEFAULT_MOVE_SECONDS, DEFAULT_PROCESSES
from zero.players import DEFAULT_MATCH_GAMES, DEFAULT_SIMULATIONS, play_match
from zero.runtime import process
from zero.search.config import ALGORITHMS

PLAYERS = (
    "a run directory, a model file, `default`, `random`, `gnugo` or `gtp:COMMAND`; "
    "MODEL@N searches N simulations a move"
)
_TERMS = ("games", "size", "komi", "simulations", "algorithm", "seed", "move_seconds", "processes")


def add_terms(parser: argparse.ArgumentParser, games: int) -> None:
    """The flags that `zero rate` has too."""
    add = parser.add_argument
    add("--games", type=int, default=games, metavar="N", help="between two players [%(default)s]")
    add("--size", type=int, metavar="S", help="the board's width [the first model's, else 9]")
    add("--komi", type=float, metavar="K", help="[the first model's, else 7.5]")
    add(
        "--simulations",
        type=int,
        default=DEFAULT_SIMULATIONS,
        metavar="N",
        help="a move, for each model with no @N [%(default)s]",
    )
    add("--algorithm", choices=ALGORITHMS, default="gumbel", help="[%(default)s]")
    add("--seed", type=int, default=0, metavar="N", help="fixes the games [%(default)s]")
    add(
        "--move-seconds",
        type=int,
        metavar="N",
        help="a GTP program is told this time a move, and loses beyond it "
        f"[{DEFAULT_MOVE_SECONDS}, and it isn't told]",
    )
    add(
        "--processes",
        type=int,
        default=DEFAULT_PROCESSES,
        metavar="N",
        help="most copies of a GTP program, each playing one game [%(default)s]",
    )
    add("--json", action="store_true", help="print the result as JSON")


def terms(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in _TERMS}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="A", help=PLAYERS)
    add("second", metavar="B", help="the same")
    add_terms(parser, DEFAULT_MATCH_GAMES)
    add("--empty-board", action="store_true", help="don't draw each side's first stone for it")
    add(
        "--out",
        default=time.strftime("runs/matches/%Y-%m-%d-%H%M%S"),
        metavar="DIR",
        help="the folder that each game is added to [runs/matches/DATE-TIME]",
    )


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    first, second, out = arguments.first, arguments.second, arguments.out
    result = play_match(
        first, second, empty_board=arguments.empty_board, out=out, **terms(arguments)
    )
    if arguments.json:
        print(json.dumps(dataclasses.asdict(result) | {"out": out}, allow_nan=False))
    else:
        print(*_lines(first, second, result), f"The games are in {out}", sep="\n")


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
