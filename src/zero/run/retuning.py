"""A release may retune the presets, and ship another model.

A script that names a preset must still resume the run that it began earlier, and still start from
the same models. The command line needs none of this, since it applies its flags to what is stored.
"""

import os
from typing import TypeVar

from zero.nets.config import OWN_NETWORKS
from zero.nets.model import DEFAULT, network_of
from zero.run import stored_config
from zero.run.config import RunConfig
from zero.runtime.run_directory import RunDirectory
from zero.settings import differences, nested

Config = TypeVar("Config", bound=RunConfig)


def as_it_began(config: Config, preset: Config, run_dir: str | os.PathLike[str]) -> Config:
    """The settings that the script left to the `preset` become those of the older run or model."""
    ours = config.network
    if ours.architecture not in OWN_NETWORKS:
        return config
    stored = stored_config.read(RunDirectory(run_dir), type(config))
    if config.init_from:
        theirs = stored.network if stored else network_of(config.init_from)
        is_shipped = config.init_from == DEFAULT
        if is_shipped or (ours.architecture, theirs.architecture) == ("nested", "pooled"):
            shape = {
                "architecture": theirs.architecture,
                "blocks": max(ours.blocks, theirs.blocks) if is_shipped else ours.blocks,
                "channels": max(ours.channels, theirs.channels),
            }
            config = config.replace(network=shape)
    is_older = stored and (ours.architecture, stored.network.architecture) == ("nested", "pooled")
    if not (stored and is_older and stored.preset == config.preset):
        return config
    chosen = {name for name, _, _ in differences(preset, config)} | {*config.adjustable, "schedule"}
    kept = {name: old for name, old, _ in differences(stored, config) if name not in chosen}
    return config.replace(**nested(kept | {"preset_schedule": stored.preset_schedule}))
