"""Where a run keeps what, its format version, and the lock that allows one trainer."""

import json
import os
import re
from typing import Any

from zero.errors import ZeroError
from zero.limits import RUN_VERSION
from zero.runtime import files, paths
from zero.runtime.lock import Lock
from zero.runtime.series import Series, ShardedSeries


class RunDirectory:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = paths.locate(path)
        self.lock = Lock(self.path)
        self.config = self.path / "config.json"
        self.metrics = self.path / "metrics.jsonl"
        self.metrics_parts = Series(self.path / "metrics", ".jsonl")
        self.ratings = self.path / "ratings.json"
        self.opponents = self.path / "opponents.json"
        self.provenance = self.path / "provenance.json"
        self.tensorboard = self.path / "tensorboard"
        self.checkpoints = self.path / "checkpoints"
        self.models = Series(self.path / "models", ".npz")
        self.replay = ShardedSeries(self.path / "replay", ".npz")
        self.games = Series(self.path / "games", ".sgf")
        self.version = RUN_VERSION  # or that of the config last read

    def other_replay(self, size: int) -> ShardedSeries:
        """The rounds on a board other than the run's own."""
        return ShardedSeries(self.replay.folder / f"{size}x{size}", ".npz")

    def other_sizes(self) -> list[int]:
        names = (re.fullmatch(r"([0-9]+)x\1", p.name) for p in files.listing(self.replay.folder))
        return sorted(int(name[1]) for name in names if name)

    def read_config(self) -> dict[str, Any] | None:
        """What `write_config` was given, or None if no run is here."""
        if not files.exists(self.config):
            return None
        text = files.read_bytes(self.config)
        try:
            config = json.loads(text)
            self.version = int(config.pop("format_version"))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ZeroError(f"{self.config} is damaged, or is not a Zero run's config") from error
        files.check_version(self.path, self.version, RUN_VERSION)
        return config

    def write_config(self, config: dict[str, Any]) -> None:
        files.write_json(self.config, RUN_VERSION, config, sealed=False)

    def copy_from(self, source: "RunDirectory") -> None:
        """Copies all that a resume reads. The source may be training meanwhile.

        Its checkpoints go first, so all that they refer to is among what follows. The config goes
        last, so a copy that was cut short isn't taken for a run.
        """
        folders = source.replay.folder, source.models.folder, source.metrics_parts.folder
        logs = source.metrics, source.ratings, source.opponents, source.provenance
        for path in (source.checkpoints, *folders, *logs, source.config):
            if files.exists(path):
                files.copy(path, self.path / path.name)

    def require_unused(self) -> None:
        """A new run would overwrite or prune these, so they must not be someone else's."""
        numbered = [self.models.folder, self.replay.folder, self.games.folder]
        numbered += map(self.metrics_parts.path, self.metrics_parts.numbers())
        logs = self.metrics, self.ratings, self.opponents, self.provenance
        for path in (*logs, self.checkpoints, *numbered):
            if files.exists(path):
                raise ZeroError(
                    f"{self.path} holds {path.name} but no {self.config.name}; "
                    "choose another directory for a new run"
                )
