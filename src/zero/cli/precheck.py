"""Checks a `zero train` command for the launcher, on a machine where nothing is installed.

    python -m zero.cli.precheck CHIPS FLAG... < CONFIG_JSON_OR_NOTHING

It prints the minutes that the run may take, if it has such a limit.
"""

import argparse
import json
import sys
from typing import NoReturn

from zero.cli import course, train
from zero.errors import ZeroError
from zero.limits import RUN_VERSION
from zero.run import config_contents
from zero.run.stages import Stage
from zero.selfplay.config import TrainConfig
from zero.selfplay.presets import preset
from zero.settings import dotted


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ZeroError(message)


def checked(flags: list[str], stored_text: str, chips: int) -> TrainConfig:
    parser = _Parser(allow_abbrev=False, add_help=False)
    train.add_arguments(parser)
    arguments = parser.parse_args(flags)
    stored = _settings_in(stored_text, arguments.run_dir) if stored_text else None
    if arguments.new_stage and not (stored or arguments.branch_from):
        raise ZeroError(f"there is no run in {arguments.run_dir} to go on from")
    base = stored if stored and stored.preset == arguments.preset else preset(arguments.preset)
    config, changes = course.applied(arguments, base)
    if stored:
        config_contents.require_same(stored, config, arguments.run_dir)
    new_stage = config.after([Stage(0, dotted(changes.get("new_stage", {})))])
    for settings in (*config.of_each_stage(), new_stage):
        shared = {"learner.batch_size": settings.learner.batch_size} | {
            f"on {size}x{size}, selfplay.games": settings.on_board(size).selfplay.games
            for size in settings.round_sizes
        }
        for name, total in shared.items():
            if total % chips:
                raise ZeroError(f"{name} is {total}, which {chips} chips don't divide evenly")
    return config


def _settings_in(text: str, run: str) -> TrainConfig:
    try:
        stored = json.loads(text)
        version = int(stored.pop("format_version"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ZeroError(f"{run}/config.json is damaged, or is not a Zero run's config") from None
    if version > RUN_VERSION:
        raise ZeroError(f"{run} was written by a newer Zero than this one; upgrade Zero")
    return config_contents.settings_in(stored, version, TrainConfig, run)


if __name__ == "__main__":
    try:
        print(checked(sys.argv[2:], sys.stdin.read(), int(sys.argv[1])).minutes or "")
    except ZeroError as error:
        sys.exit(str(error))
