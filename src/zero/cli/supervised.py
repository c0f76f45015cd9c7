import argparse

from zero.cli import course, flags, own_code
from zero.errors import ZeroError
from zero.supervised.config import DEFAULT_PRESET, PRESETS, SupervisedConfig

_FOR_SELF_PLAY = ("learner.reuse",)
_LEADING = ("minutes", "iterations", "init_from", "network.blocks", "network.channels")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --run-dir D [--data DIR] [FLAG ...]"
    parser.epilog = (
        f"Values in brackets are the {DEFAULT_PRESET} preset's. A resumed run keeps its own, and "
        "--iterations, --minutes or --teraflops replaces all of its limits."
    )
    add = parser.add_argument
    add("--data", metavar="DIR", help="a data set, from `zero dataset`")
    add("--run-dir", required=True, metavar="D", help="the folder where the run is kept")
    add("--preset", choices=PRESETS, help=f"the settings to start from [{DEFAULT_PRESET}]")
    add("--size", type=int, metavar="N", help="the board's width [the data set's commonest]")
    skip = {"data", "preset", "size", *_FOR_SELF_PLAY}
    flags.add_settings(parser, PRESETS[DEFAULT_PRESET], skip=skip, leading=_LEADING)
    course.add_flags(parser)
    own_code.add_for_training(parser)


def run(arguments: argparse.Namespace) -> None:
    from zero import measure_predictions, supervised_preset
    from zero.runtime import paths
    from zero.training import train_with

    def preset(name: str) -> SupervisedConfig:
        if arguments.data is None:
            raise ZeroError("a new run needs --data: a folder that `zero dataset` made")
        return supervised_preset(name, arguments.data)

    config, changes = course.asked_for(arguments, SupervisedConfig, preset)
    config = config.replace(data=str(paths.local(config.data).absolute()))
    model = train_with(config, arguments.run_dir, own_code.for_training(arguments), **changes)
    if config.tested:
        print("Measuring the model on the held-out games.", flush=True)
        found = measure_predictions(model, config.data)
        print(f"On {found.positions:,} draws from {found.games:,} held-out games (95% intervals):")
        low, high = found.accuracy_interval
        print(f"  move accuracy: {found.accuracy:.1%} ({low:.1%} to {high:.1%})")
        if found.value_error_interval:
            low, high = found.value_error_interval
            print(f"  value error: {found.value_error:.3f} ({low:.3f} to {high:.3f})")
