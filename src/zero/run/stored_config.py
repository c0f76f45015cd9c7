"""Reads and writes a run's `config.json`, and checks a command against it."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from zero.nets.model import network_of
from zero.run.config import Command, RunConfig
from zero.run.config_contents import ADDED, IDENTITY, refuse, require_same, settings_in
from zero.runtime.run_directory import RunDirectory

Config = TypeVar("Config", bound=Command)
Run = TypeVar("Run", bound=RunConfig)


def write(
    run: RunDirectory, config: Command, identity: dict[str, Any], added: Sequence[str] = ()
) -> None:
    beside = {"command": config.command} | identity | ({ADDED: added} if added else {})
    run.write_config(dataclasses.asdict(config) | beside)


def added_stages(run: RunDirectory) -> list[str]:
    return (run.read_config() or {}).get(ADDED, [])


def read(run: RunDirectory, kind: type[Config]) -> Config | None:
    """None if the directory holds no run."""
    stored = run.read_config()
    return None if stored is None else settings_in(stored, run.version, kind, run.path)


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
    require_same(stored, config, run.path)
    return True


def require_same_identity(run: RunDirectory, identity: dict[str, Any]) -> None:
    if (stored := run.read_config()) is not None:
        own = "the built-in one"
        pairs = [(words, stored.get(name), identity.get(name)) for name, words in IDENTITY.items()]
        refuse([f"{words} {a or own}, not {b or own}" for words, a, b in pairs if a != b], run.path)
