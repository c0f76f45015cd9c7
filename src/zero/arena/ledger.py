"""The stored games of one pairing in a rating job."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

from zero.arena.results import Forfeit, Played
from zero.runtime import files

FORMAT_VERSION = 1


class Ledger:
    """A pairing's results and records, in a folder named by a hash of its players and settings."""

    def __init__(self, root: Path | None, terms: dict[str, Any]) -> None:
        """Loads the pairing's games from under `root`. If that is None, nothing is stored.

        `terms` holds every setting that affects the games, and must be serialisable as JSON.
        """
        digest = hashlib.sha256(json.dumps(terms, sort_keys=True).encode()).hexdigest()
        self.seed = int(digest[:8], 16)
        self._terms = terms
        self._path = None if root is None else root / digest[:16] / "results.json"
        self.points: dict[int, float] = {}  # the first player's points, by game number from 0
        self.forfeits: list[Forfeit] = []
        if self._path and self._path.exists():
            with files.reading_json(self._path, FORMAT_VERSION) as stored:
                self.points = {int(game) - 1: float(won) for game, won in stored["points"].items()}
                self.forfeits = [Forfeit(**forfeit) for forfeit in stored["forfeits"]]

    def add(self, game: Played) -> None:
        self.points[game.number] = game.points
        if game.forfeit:
            self.forfeits.append(game.forfeit)
        if self._path is None:
            return
        # The record is written first, so that a crash can't leave a result with no record.
        files.write_text(self._path.with_name(game.file_name), game.sgf())
        stored = {
            "terms": self._terms,
            "points": {number + 1: self.points[number] for number in sorted(self.points)},
            "forfeits": [dataclasses.asdict(forfeit) for forfeit in self.forfeits],
        }
        files.write_json(self._path, FORMAT_VERSION, stored)
