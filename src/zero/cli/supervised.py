import argparse

from zero.cli import flags
from zero.errors import ZeroError
from zero.nets.model import network_of
from zero.runtime import paths
from zero.runtime.run_directory import RunDirectory
from zero.train.config import SupervisedConfig
from zero.train.held_out import measure_predictions
from zero.train.loop import train_model
from zero.train.presets import DEFAULT_PRESET, SUPERVISED_PRESETS, supervised_preset
from zero.train.storage import stored_config

_FOR_SELF_PLAY = ("learner.reuse", "learner.search_value_share")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"Values in brackets are the {DEFAULT_PRESET} preset's. A resumed run keeps its own, and "
        "--iterations, --minutes or --teraflops replaces all of its limits."
    )
    add = parser.add_argument
    add("--data", metavar="DIR", help="a data set, from `zero dataset`")
    add("--run-dir", required=True, metavar="D", help="where the run is kept")
    add("--preset", choices=SUPERVISED_PRESETS, help=f"what to start from [{DEFAULT_PRESET}]")
    add("--size", type=int, metavar="N", help="the board's width [the data set's commonest]")
    shown = SUPERVISED_PRESETS[DEFAULT_PRESET]
    flags.add_settings(parser, shown, skip={"data", "preset", "size", *_FOR_SELF_PLAY})


def run(arguments: argparse.Namespace) -> None:
    config = stored_config(RunDirectory(arguments.run_dir), SupervisedConfig)
    if config is None or arguments.preset not in (None, config.preset):
        if arguments.data is None:
            raise ZeroError("a new run needs --data: a folder that `zero dataset` made")
        config = supervised_preset(arguments.preset or DEFAULT_PRESET, arguments.data)
        if arguments.init_from:
            config = config.replace(network=network_of(arguments.init_from))
    config = config.replace(**flags.changes(arguments, config))
    config = config.replace(data=str(paths.local(config.data).absolute()))
    model = train_model(config, arguments.run_dir)
    if config.tested:
        found = measure_predictions(model, config.data)
        low, high = found.accuracy_interval
        print(f"On {found.positions:,} draws from {found.games:,} held-out games (95% intervals):")
        print(f"  move accuracy: {found.accuracy:.1%} ({low:.1%} to {high:.1%})")
        if found.value_error_interval:
            low, high = found.value_error_interval
            print(f"  value error: {found.value_error:.3f} ({low:.3f} to {high:.3f})")
