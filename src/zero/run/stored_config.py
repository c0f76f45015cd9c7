"""A run's `config.json`: its settings, and what a resume must match."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from flax import traverse_util

from zero.errors import ZeroError
from zero.nets.model import network_of
from zero.run import migrations
from zero.run.config import Command, RunConfig
from zero.runtime.run_directory import RunDirectory
from zero.settings import differences, nested, walk

Config = TypeVar("Config", bound=Command)
Run = TypeVar("Run", bound=RunConfig)

# The file holds these beside the settings. Each has the words for a difference in it.
_IDENTITY = {
    "custom_network": "the network is",
    "custom_optimizer": "the optimiser is",
    "data_set": "its data set has",
}


_ADDED = "added_stages"  # So is this: the stages that a user has begun beside the schedule.


def write(
    run: RunDirectory, config: Command, identity: dict[str, Any], added: Sequence[str] = ()
) -> None:
    beside = {"command": config.command} | identity | ({_ADDED: added} if added else {})
    run.write_config(dataclasses.asdict(config) | beside)


def added_stages(run: RunDirectory) -> list[str]:
    return (run.read_config() or {}).get(_ADDED, [])


def read(run: RunDirectory, kind: type[Config]) -> Config | None:
    """None if the directory holds no run."""
    stored = run.read_config()
    if stored is None:
        return None
    if (command := stored.pop("command", "train")) != kind.command:
        raise ZeroError(
            f"{run.path} holds a run of `zero {command}`; to start from its model, give "
            "--init-from and another --run-dir"
        )
    stored.pop(_ADDED, None)
    names = [name for name, _, _ in walk(kind())]
    implied = migrations.IMPLIED_BEFORE_VERSION_3 if run.version < 3 else {}
    values = {name: implied[name] for name in names if name in implied}
    values |= traverse_util.flatten_dict(stored, sep=".")
    if missing := [name for name in names if name not in values]:
        raise ZeroError(f"{run.config} is damaged: it has no {missing[0]}")
    try:
        return kind().replace(**nested({k: v for k, v in values.items() if k not in _IDENTITY}))
    except ZeroError as error:
        raise ZeroError(f"{run.config}: {error}") from None


def to_change(
    run_dir: str | os.PathLike[str],
    kind: type[Run],
    preset_name: str | None,
    make_preset: Callable[[str], Run],
    init_from: str | None = None,
) -> Run:
    """What a command's flags are applied to: the run's own config, or else the preset.

    So the command that began a run resumes it, even after a release has retuned its preset. A
    run that starts from a model takes that model's network.
    """
    stored = read(RunDirectory(run_dir), kind)
    if stored is not None and preset_name in (None, stored.preset):
        return stored
    config = make_preset(preset_name or kind().preset)
    return config.replace(network=network_of(init_from)) if init_from else config


def require_same_settings(run: RunDirectory, config: RunConfig) -> bool:
    """Refuses a directory that holds anything but this run. Returns whether the run is there."""
    stored = read(run, type(config))
    if stored is None:
        run.require_unused()
        return False
    # Only a checkpoint tells which stages have begun, so the loop checks the schedule.
    free = *config.adjustable, "schedule"
    changes = [change for change in differences(stored, config) if change[0] not in free]
    conflicts = [f"{name} is {old}, not {new}" for name, old, new in changes]
    if changes and all(config.is_staged(name) for name, _, _ in changes):
        conflicts.append("to change course from here on, add --new-stage")
    _refuse(run, conflicts)
    return True


def require_same_identity(run: RunDirectory, identity: dict[str, Any]) -> None:
    if (stored := run.read_config()) is not None:
        own = "the built-in one"
        pairs = [(words, stored.get(name), identity.get(name)) for name, words in _IDENTITY.items()]
        _refuse(run, [f"{words} {a or own}, not {b or own}" for words, a, b in pairs if a != b])


def _refuse(run: RunDirectory, conflicts: list[str]) -> None:
    if conflicts:
        raise ZeroError(
            f"the run in {run.path} conflicts with these settings: {'; '.join(conflicts)}"
        )
