import argparse

from zero.cli import flags
from zero.train.loop import train_model
from zero.train.presets import DEFAULT_PRESET, PRESETS
from zero.train.storage import starting_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"Values in brackets are the {DEFAULT_PRESET} preset's. A resumed run keeps its own, and "
        "--iterations, --minutes or --teraflops replaces all of its limits."
    )
    parser.add_argument("--run-dir", required=True, metavar="D", help="where the run is kept")
    parser.add_argument("--preset", choices=PRESETS, help=f"what to start from [{DEFAULT_PRESET}]")
    flags.add_settings(parser, PRESETS[DEFAULT_PRESET], skip={"preset"})


def run(arguments: argparse.Namespace) -> None:
    config = starting_config(arguments.run_dir, arguments.preset, arguments.init_from)
    train_model(config.replace(**flags.changes(arguments, config)), arguments.run_dir)
