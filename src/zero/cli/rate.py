"""`zero rate`: gives players Elo ratings from games among them."""

import argparse
import collections
import dataclasses
import json
from typing import Any

from zero.arena.rating import DEFAULT_OPPONENTS, Rating
from zero.cli import arms, match
from zero.contests import DEFAULT_PAIRING_GAMES, rate_arms, rate_players
from zero.errors import ZeroError
from zero.runtime import process, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A run directory stands for all the models that it has kept. "
        "Repeat the command to resume a job that was stopped."
    )
    add = parser.add_argument
    add("players", nargs="*", metavar="PLAYER", help=match.PLAYERS)
    arms.add_flag(parser, "compare the latest models of groups of runs, in the place of PLAYERs")
    add(
        "--anchor",
        metavar="PLAYER",
        help="the player whose rating is fixed at 0, by its name in the table [the first player]",
    )
    add(
        "--opponents",
        type=int,
        default=DEFAULT_OPPONENTS,
        metavar="N",
        help="the fewest others that each player meets; 1 pairs only neighbours [%(default)s]",
    )
    match.add_shared_flags(parser, DEFAULT_PAIRING_GAMES)
    add(
        "--out",
        default="runs/ratings",
        metavar="DIR",
        help="the folder in which games are stored, and found again by later jobs [%(default)s]",
    )


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    out = arguments.out
    if arguments.arm:
        return _compare(arguments)
    ratings = rate_players(arguments.players, anchor=arguments.anchor, **_terms(arguments))
    if arguments.json:
        players = [dataclasses.asdict(rating) for rating in ratings]
        print(json.dumps({"players": players, "out": out}, allow_nan=False))
    else:
        progress.tell(*_table(ratings), *_forfeits(ratings), f"The games are in {out}")


def _terms(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        "out": arguments.out,
        "opponents": arguments.opponents,
        **match.shared_options(arguments),
    }


def _compare(arguments: argparse.Namespace) -> None:
    if arguments.players or arguments.anchor:
        raise ZeroError("with --arm, every player is in an arm, and the first arm is the anchor")
    found = rate_arms(arms.given(arguments), **_terms(arguments))
    if arguments.json:
        rows = [dataclasses.asdict(arm) for arm in found]
        print(json.dumps({"arms": rows, "out": arguments.out}, allow_nan=False))
        return
    for arm in found:
        print(
            f"{arm.name}: {arm.elo:+z.0f} Elo, the mean of",
            ", ".join(f"{elo:+z.0f}" for elo in arm.runs),
        )
        if arm.difference_interval:
            low, high = arm.difference_interval
            print(f"  Its lead's 95% interval, across runs: {low:+z.0f} to {high:+z.0f}")
    progress.tell(f"The games are in {arguments.out}")


def _table(ratings: list[Rating]) -> list[str]:
    """The name is the last column, so that a long one needn't be cut."""
    row = "{:>6}  {:>16}  {:>5}  {:>5}  {:>6}  {:>5}  {}".format
    lines = [row("Elo", "95% interval", "games", "wins", "losses", "draws", "player")]
    for each in sorted(ratings, key=lambda rating: -rating.elo):
        low, high = each.elo_interval
        interval = "anchor" if low == high else f"{low:+z.0f} to {high:+z.0f}"
        counts = each.games, each.wins, each.losses, each.draws
        lines.append(row(f"{each.elo:+z.0f}", interval, *counts, each.name))
    return lines


def _forfeits(ratings: list[Rating]) -> list[str]:
    return [
        f"{rating.name} forfeited {games} of its games: it {cause}"
        for rating in ratings
        for cause, games in collections.Counter(rating.forfeits).items()
    ]
