import argparse

from zero.cli import course, flags, own_code
from zero.selfplay.config import TrainConfig
from zero.selfplay.presets import DEFAULT_PRESET, PRESETS, preset

# With --run-dir and --preset, these are the ten flags that most runs need.
_LEADING = (
    "minutes",
    "iterations",
    "size",
    "komi",
    "init_from",
    "network.blocks",
    "network.channels",
    "search.simulations",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --run-dir D [FLAG ...]"
    parser.epilog = (
        f"Values in brackets are the {DEFAULT_PRESET} preset's. A resumed run keeps its own, and "
        "--iterations, --minutes or --teraflops replaces all of its limits."
    )
    add = parser.add_argument
    add("--run-dir", required=True, metavar="D", help="the folder where the run is kept")
    add("--preset", choices=PRESETS, help=f"the settings to start from [{DEFAULT_PRESET}]")
    flags.add_settings(parser, PRESETS[DEFAULT_PRESET], skip={"preset"}, leading=_LEADING)
    course.add_flags(parser)
    own_code.add_for_training(parser)


def run(arguments: argparse.Namespace) -> None:
    from zero.training import train_with

    config, changes = course.asked_for(arguments, TrainConfig, preset)
    train_with(config, arguments.run_dir, own_code.for_training(arguments), **changes)
