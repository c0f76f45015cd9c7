import argparse
import contextlib

from zero.cli import flags, gui_command, own_code, rules_flag
from zero.engine.config import EngineConfig
from zero.gtp.server import Server
from zero.gtp.wire import standard_streams
from zero.models import load_model
from zero.players import engine_of
from zero.runtime import process, sharing

_SWITCHES = ("capture_dead", "ponder")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    own_code.add_model(parser, "the run directory or model file that plays")
    rules_flag.add(parser, "the rules, until a controller or a record gives others [chinese]")
    gui_command.add_flag(parser)
    flags.add_settings(parser, EngineConfig(), switches=_SWITCHES)
    add(
        "--verbose",
        action="store_true",
        help="show JAX's messages and any tracebacks on standard error",
    )


def run(arguments: argparse.Namespace) -> None:
    config = EngineConfig(**flags.changes(arguments, EngineConfig()))
    if arguments.print_command:
        return gui_command.show(arguments)
    with standard_streams(arguments.verbose) as wire, contextlib.suppress(BrokenPipeError):
        sharing.give_way(wire.notify)
        process.configure()
        model = load_model(arguments.model, network=own_code.load(arguments.network))
        engine = engine_of(model, config)
        Server(engine, wire, arguments.rules).serve()
        engine.wait()  # Or the compiler's messages would reach the GUI once the streams are back.
