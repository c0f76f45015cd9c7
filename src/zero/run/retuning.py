"""The presets have been retuned since the network `pooled` was their default.

A script that names a preset must still resume the run that it began then, and still start from
such a model. The command line needs none of this, since it applies its flags to what is stored.
"""

import os
from typing import TypeVar

from zero.nets.model import network_of
from zero.run import stored_config
from zero.run.config import RunConfig
from zero.runtime.run_directory import RunDirectory
from zero.settings import differences, nested

Config = TypeVar("Config", bound=RunConfig)


def as_it_began(config: Config, preset: Config, run_dir: str | os.PathLike[str]) -> Config:
    """The settings that the script left to the `preset` become those of the older run or model."""
    if config.network.architecture != "nested":
        return config
    stored = stored_config.read(RunDirectory(run_dir), type(config))
    if stored is None and config.init_from:
        theirs = network_of(config.init_from)
        shape = {
            "architecture": "pooled",
            "channels": max(theirs.channels, config.network.channels),
        }
        return config.replace(network=shape) if theirs.architecture == "pooled" else config
    if stored is None or stored.network.architecture != "pooled" or stored.preset != config.preset:
        return config
    chosen = {name for name, _, _ in differences(preset, config)} | {*config.adjustable, "schedule"}
    kept = {name: old for name, old, _ in differences(stored, config) if name not in chosen}
    return config.replace(**nested(kept))
