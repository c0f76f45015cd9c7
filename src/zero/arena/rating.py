"""A rating job: who meets whom, their games, and the ratings that those give."""

import contextlib
import dataclasses
import itertools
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

OPPONENTS = 6  # that each player meets at least, where there are that many


class Candidate(NamedTuple):
    entry: Entry
    identity: str  # changes with whatever changes its play
    iteration: int | None  # a model's


@dataclasses.dataclass(frozen=True)
class Rating:
    name: str
    iteration: int | None  # a model's
    elo: float
    elo_interval: tuple[float, float]  # 95%, for the lead over the anchor
    games: int
    wins: int
    losses: int
    draws: int
    forfeits: tuple[str, ...]  # the cause of each game that it forfeited


def pair_off(players: int, play: Callable[[int, int], Pairing]) -> list[Pairing]:
    """Plays pairings in number about proportional to the players.

    Neighbours in the list meet first, which links everyone. Then whoever has the fewest opponents
    meets the nearest in rating that it hasn't met, since an even game says the most.
    """
    pairings = [play(*pair) for pair in itertools.pairwise(range(players))]
    while True:
        met = np.eye(players, dtype=bool)
        for first, second, *_ in pairings:
            met[first, second] = met[second, first] = True
        opponents = met.sum(axis=1) - 1
        player = int(opponents.argmin())
        if opponents[player] >= min(OPPONENTS, players - 1):
            return pairings
        ratings, _ = elo.fit(players, pairings, anchor=player)
        pairings.append(play(player, int(np.where(met[player], np.inf, abs(ratings)).argmin())))


@dataclasses.dataclass(frozen=True)
class RatingJob:
    """Its course follows from its results alone, so a second run retraces the first for free."""

    game: Go
    candidates: Sequence[Candidate]
    games: int  # in each pairing
    seed: int

    def run(self, folder: Path | None, anchor: int) -> list[Rating]:
        for candidate in self.candidates:  # A program that can't play is found now, not in hours.
            with candidate.entry.player.seated(self.game):
                pass
        forfeits: list[list[str]] = [[] for _ in self.candidates]

        def play(one: int, other: int) -> Pairing:
            # In an order of their own, so that the stored games serve any order of the list.
            pair = sorted((one, other), key=self._identity)
            ledger = self._complete(folder, pair[0], pair[1], count_game)
            for forfeit in ledger.forfeits:
                if forfeit.game <= self.games:
                    is_first = forfeit.colour == COLOUR_NAMES[(forfeit.game - 1) % 2]
                    forfeits[pair[0 if is_first else 1]].append(forfeit.cause)
            counts = count([ledger.points[number] for number in range(self.games)])
            return Pairing(pair[0], pair[1], counts.wins, counts.losses, counts.draws)

        lock = files.locked(folder, "rating job") if folder else contextlib.nullcontext()
        with lock, progress.counter("new games", total=None) as count_game:
            pairings = pair_off(len(self.candidates), play)
        return self._ratings(pairings, forfeits, anchor)

    def _identity(self, player: int) -> tuple[str, int]:
        """Copies of one player under several names are counted, so that each has its own games."""
        identities = [candidate.identity for candidate in self.candidates]
        return identities[player], identities[:player].count(identities[player])

    def _complete(
        self, folder: Path | None, first: int, second: int, tick: Callable[[], None]
    ) -> Ledger:
        """The pairing's stored games, once those that it lacks have been played."""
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
                for game in match.play(missing):
                    ledger.add(game)
                    tick()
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
