"""`zero estimate`: how long a run will take and how strong it will be, before any is rented."""

import argparse
import dataclasses
import json
import math

from zero.cli import preset_flags
from zero.diagnostics.estimate import estimate
from zero.errors import ZeroError
from zero.runtime import process
from zero.selfplay.presets import DEFAULT_PRESET


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --teraflops-per-second X [FLAG ...]"
    add = parser.add_argument
    add(
        "--teraflops-per-second",
        type=float,
        required=True,
        metavar="X",
        help="what all the devices sustain, as `zero bench` or `zero prove` gives it",
    )
    add("--json", action="store_true", help="print the estimate as JSON")
    preset_flags.add(parser, DEFAULT_PRESET)


def run(arguments: argparse.Namespace) -> None:
    if not 0 < arguments.teraflops_per_second < math.inf:
        raise ZeroError("--teraflops-per-second must be a number above 0")
    process.leave_accelerators()
    process.configure()
    config = preset_flags.config_of(arguments)
    found = estimate(config, arguments.teraflops_per_second)
    print(json.dumps(dataclasses.asdict(found)) if arguments.json else "\n".join(found.sentences()))
