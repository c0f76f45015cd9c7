"""A rating job chooses pairings, plays their games, and fits Elo ratings to the results."""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zero.arena import elo
from zero.arena.elo import Pairing
from zero.arena.ledger import Ledger
from zero.arena.match import Entry, Match, slots_for
from zero.arena.results import count
from zero.go import Go
from zero.go.coordinates import COLOUR_NAMES
from zero.runtime import files, progress

DEFAULT_OPPONENTS = 6


class Candidate(NamedTuple):
    """A player to be rated."""

    entry: Entry
    identity: str  # its settings and a hash of its weights, by which its stored games are found
    iteration: int | None  # of training, if the player is a model


@dataclasses.dataclass(frozen=True)
class Rating:
    """One player's rating, and its results over all of its pairings."""

    name: str
    iteration: int | None  # of training, if the player is a model
    elo: float
    elo_interval: tuple[float, float]  # the 95% interval of its difference from the anchor
    games: int
    wins: int
    losses: int
    draws: int
    forfeits: tuple[str, ...]  # the cause of each game that it forfeited


def pair_off(
    players: int, play: Callable[[int, int], Pairing], least_opponents: int = DEFAULT_OPPONENTS
) -> list[Pairing]:
    """Chooses and plays pairings, whose number grows linearly with the number of players.

    Neighbours in the list meet first, which connects all players. Then the player with the fewest
    opponents meets the new opponent nearest in rating, since even games are the most informative.
    """
    pairings = [play(*pair) for pair in itertools.pairwise(range(players))]
    while True:
        met = np.eye(players, dtype=bool)
        for first, second, *_ in pairings:
            met[first, second] = met[second, first] = True
        opponents = met.sum(axis=1) - 1
        player = int(opponents.argmin())
        if opponents[player] >= min(least_opponents, players - 1):
            return pairings
        ratings, _ = elo.fit(players, pairings, anchor=player)
        pairings.append(play(player, int(np.where(met[player], np.inf, abs(ratings)).argmin())))


@dataclasses.dataclass(frozen=True)
class RatingJob:
    """Pairings depend only on earlier results, so a repeated job finds all of its games stored."""

    game: Go
    candidates: Sequence[Candidate]
    games: int  # in each pairing
    seed: int
    opponents: int  # Each player meets at least this many others, or all if there are fewer.

    def run(self, folder: Path | None, anchor: int) -> list[Rating]:
        """Returns a rating for each candidate. Games are stored in `folder`, unless it is None."""
        self._check_players()
        players = len(self.candidates)
        fewest_pairings = math.ceil(players * min(self.opponents, players - 1) / 2)
        numbers = itertools.count(1)
        forfeits: list[list[str]] = [[] for _ in self.candidates]

        def play(one: int, other: int) -> Pairing:
            # Sorting by identity lets stored games serve whatever the order of the players.
            pair = sorted((one, other), key=self._identity)
            number = next(numbers)
            label = f"games of pairing {number} of at least {max(number, fewest_pairings)}"
            ledger = self._complete(folder, pair[0], pair[1], label)
            for forfeit in ledger.forfeits:
                if forfeit.game <= self.games:
                    is_first = forfeit.colour == COLOUR_NAMES[(forfeit.game - 1) % 2]
                    forfeits[pair[0 if is_first else 1]].append(forfeit.cause)
            counts = count([ledger.points[number] for number in range(self.games)])
            return Pairing(pair[0], pair[1], counts.wins, counts.losses, counts.draws)

        with files.locked(folder, "rating job") if folder else contextlib.nullcontext():
            pairings = pair_off(players, play, self.opponents)
        return self._ratings(pairings, forfeits, anchor)

    def _check_players(self) -> None:
        """Starts each player once, so that one that can't play fails now and not hours later."""
        with progress.counter("players checked", len(self.candidates)) as count_player:
            for candidate in self.candidates:
                with candidate.entry.player.seated(self.game):
                    count_player()

    def _identity(self, player: int) -> tuple[str, int]:
        """Numbers the copies of one player, so that each copy plays its own games."""
        identities = [candidate.identity for candidate in self.candidates]
        return identities[player], identities[:player].count(identities[player])

    def _complete(self, folder: Path | None, first: int, second: int, label: str) -> Ledger:
        """Plays those games of a pairing that aren't stored yet, and returns all of them."""
        terms = {
            "size": int(self.game.size),
            "komi": float(self.game.komi),
            "seed": int(self.seed),
            "players": [self._identity(first), self._identity(second)],
        }
        ledger = Ledger(folder, terms)
        missing = [number for number in range(self.games) if number not in ledger.points]
        if missing:
            entries = self.candidates[first].entry, self.candidates[second].entry
            slots = slots_for(self.games, (entry.player for entry in entries))
            match = Match(self.game, entries, slots, ledger.seed)
            with match.seated():
                match.play_with_progress(missing, label, ledger.add)
        return ledger

    def _ratings(
        self, pairings: list[Pairing], forfeits: list[list[str]], anchor: int
    ) -> list[Rating]:
        ratings, margins = elo.fit(len(self.candidates), pairings, anchor)
        totals = np.zeros((len(self.candidates), 3), int)
        for first, second, wins, losses, draws in pairings:
            totals[first] += wins, losses, draws
            totals[second] += losses, wins, draws
        rows = zip(
            self.candidates,
            ratings.tolist(),
            margins.tolist(),
            totals.tolist(),
            forfeits,
            strict=True,
        )
        return [
            Rating(
                candidate.entry.name,
                candidate.iteration,
                rating,
                (rating - margin, rating + margin),
                wins + losses + draws,
                wins,
                losses,
                draws,
                tuple(causes),
            )
            for candidate, rating, margin, (wins, losses, draws), causes in rows
        ]
