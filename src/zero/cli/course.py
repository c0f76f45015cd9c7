"""What `zero train` and `zero supervised` share: the config and the course that flags ask for."""

import argparse
from collections.abc import Callable
from typing import Any, TypeVar

from zero.cli import flags
from zero.run.config import RunConfig
from zero.settings import nested

Config = TypeVar("Config", bound=RunConfig)


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("changing course (see docs/stages.md)")
    group.add_argument(
        "--new-stage",
        action="store_true",
        help="go on from the latest checkpoint with the settings that the other flags change",
    )
    group.add_argument(
        "--branch-from",
        metavar="D",
        help="begin as a copy of this run, with its optimiser and window; implies --new-stage",
    )


def asked_for(
    arguments: argparse.Namespace, kind: type[Config], preset: Callable[[str], Config]
) -> tuple[Config, dict[str, Any]]:
    """The config, and the keywords of `train_model` that change the run's course."""
    from zero.run import stored_config
    from zero.runtime.run_directory import RunDirectory

    source = arguments.run_dir
    if arguments.branch_from is not None and RunDirectory(source).read_config() is None:
        source = arguments.branch_from
    config = stored_config.to_change(source, kind, arguments.preset, preset, arguments.init_from)
    return applied(arguments, config)


def applied(arguments: argparse.Namespace, config: Config) -> tuple[Config, dict[str, Any]]:
    """The same, once it is known which config the flags apply to."""
    given = flags.given(arguments, config)
    if arguments.network or arguments.optimizer:  # They can't grow.
        given["preset_schedule"] = ()
    if not arguments.new_stage and arguments.branch_from is None:
        return config.replace(**nested(given)), {}
    staged = {name: given.pop(name) for name in list(given) if config.is_staged(name)}
    course = {"new_stage": nested(staged), "branch_from": arguments.branch_from}
    return config.replace(**nested(given)), course
