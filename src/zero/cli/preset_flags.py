"""The flags of `zero train`, for the commands that try its settings out and keep no run."""

import argparse

from zero.cli import flags
from zero.selfplay.config import TrainConfig
from zero.selfplay.presets import PRESETS


def add(parser: argparse.ArgumentParser, default: str) -> None:
    parser.epilog = f"The other flags are those of `zero train`, with {default}'s values."
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        default=default,
        help="the settings to begin with [%(default)s]",
    )
    flags.add_settings(parser, PRESETS[default], skip={"preset", "init_from"})


def config_of(arguments: argparse.Namespace) -> TrainConfig:
    preset = PRESETS[arguments.preset]
    return preset.replace(**flags.changes(arguments, preset))
