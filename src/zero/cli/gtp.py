import argparse
import contextlib

from zero.cli import flags
from zero.engine.engine import EngineConfig
from zero.gtp.server import Server
from zero.gtp.wire import standard_streams
from zero.models import load_model
from zero.players import engine_of
from zero.runtime import process

_SWITCHES = ("capture_dead", "ponder")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default="default", metavar="M", help="a run or a model file [%(default)s]")
    flags.add_settings(parser, EngineConfig(), switches=_SWITCHES)
    add("--verbose", action="store_true", help="let JAX's messages and faults reach standard error")


def run(arguments: argparse.Namespace) -> None:
    config = EngineConfig(**flags.changes(arguments, EngineConfig()))
    with standard_streams(arguments.verbose) as wire, contextlib.suppress(BrokenPipeError):
        process.configure()
        Server(engine_of(load_model(arguments.model), config), wire).serve()
