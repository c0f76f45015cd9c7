import argparse

from zero.alphago.config import DEFAULT_PRESET, PRESETS, STAGES, AlphaGoConfig
from zero.cli import flags
from zero.runtime import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s STAGE --run-dir D [--games PATH ...] [FLAG ...]"
    parser.epilog = (
        f"Values in brackets are the {DEFAULT_PRESET} preset's. A resumed run keeps its own."
    )
    add = parser.add_argument
    add(
        "stage",
        choices=("all", *STAGES),
        help="the stage to run or resume; `all` runs each in order",
    )
    add("--games", nargs="+", metavar="PATH", help="experts' records, as `zero dataset` takes them")
    add("--run-dir", required=True, metavar="D", help="the folder where the run is kept")
    add("--preset", choices=PRESETS, help=f"the settings to start from [{DEFAULT_PRESET}]")
    flags.add_settings(parser, PRESETS[DEFAULT_PRESET], skip={"preset"})


def run(arguments: argparse.Namespace) -> None:
    from zero.alphago.pipeline import next_stage, train_alphago
    from zero.run import stored_config
    from zero.runtime.run_directory import RunDirectory

    config = stored_config.read(RunDirectory(arguments.run_dir), AlphaGoConfig)
    if config is None or arguments.preset not in (None, config.preset):
        config = PRESETS[arguments.preset or DEFAULT_PRESET]
    config = config.replace(**flags.changes(arguments, config))
    if train_alphago(config, arguments.run_dir, games=arguments.games, stage=arguments.stage):
        progress.tell(f"Every stage has finished, and {arguments.run_dir} plays as a model.")
    else:
        print(f"The next stage is {next_stage(config, arguments.run_dir)}.")
