"""`zero analysis`: KataGo's JSON analysis protocol, on standard input and output."""

import argparse
import contextlib

from zero.analysis import server
from zero.cli import gui_command, own_code
from zero.engine.config import EngineConfig
from zero.engine.session import MAX_VISITS
from zero.errors import ZeroError
from zero.gtp.wire import standard_streams
from zero.models import load_model
from zero.players import engines_of
from zero.runtime import process, sharing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    own_code.add_model(parser, "the run directory or model file that analyses")
    add(
        "--simulations",
        type=int,
        default=500,
        metavar="N",
        help="visits for a query with no maxVisits [%(default)s]",
    )
    gui_command.add_flag(parser)
    add("--verbose", action="store_true", help="show JAX's messages on standard error")


def run(arguments: argparse.Namespace) -> None:
    if not 1 <= arguments.simulations <= MAX_VISITS:
        raise ZeroError(f"simulations must be from 1 to {MAX_VISITS}, not {arguments.simulations}")
    if arguments.print_command:
        return gui_command.show(arguments)
    streams = standard_streams(arguments.verbose, server.MAX_LINE_BYTES)
    with streams as wire, contextlib.suppress(BrokenPipeError):
        sharing.give_way(wire.notify)
        process.configure()
        model = load_model(arguments.model, network=own_code.load(arguments.network))
        engines = engines_of(model, EngineConfig(seed=0), server.TREES, server.NODES)
        wire.notify("ready for queries")
        server.Server(engines, wire, arguments.simulations).serve()
