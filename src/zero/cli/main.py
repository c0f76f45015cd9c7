"""Parses the command line, and turns a user's mistake into one line on standard error."""

import argparse
import gc
import importlib
import importlib.metadata
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from zero.errors import ZeroError, printable

# Each is a module of this package, with `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {
    "train": "train a network by self-play, or resume a run",
    "dataset": "make a data set from game records, or from a run's self-play",
    "supervised": "train a network on a data set, or resume such a run",
    "measure": "measure models on held-out games, and against a teacher's labels of them",
    "alphago": "train the 2016 AlphaGo, a stage at a time or all of them, or resume",
    "export": "write a run's latest model to one file, for Zero or for ONNX",
    "gtp": "play and analyse as a GTP engine, in Sabaki, Lizzie, GoGui or a referee",
    "analysis": "answer KataGo's JSON analysis protocol, for KaTrain and review scripts",
    "match": "play two players against each other: models, GNU Go or any GTP program",
    "rate": "give players Elo ratings, from games among them",
    "show": "print the last position of a game record",
    "analyze": "review a game record move by move",
    "serve": "play, analyse, review and watch a run in a browser",
    "report": "write a run's curves, openings and settings as one HTML file",
    "prove": "check and time this machine's GPU or TPU, train briefly, and write a file of results",
    "estimate": "say how long a run will take at a given speed, and how strong it will be",
    "tpu-check": "compile a preset for a TPU that isn't attached: does it fit, and what is slow?",
    "tpu-smoke": "check that this machine's TPU or GPU computes what its CPU does",
    "bench": "time the rules, the network, search, self-play and the learner on this machine",
}
# These import JAX only inside `run`, so that they can speak, or show their help, at once.
_LONG_COMMANDS = ("train", "supervised", "alphago", "bench")
# `gtp` and `analysis` give way to a trainer too, but only once they know where a notice may go.
_BESIDE_A_TRAINER = ("dataset", "measure", "match", "rate", "show", "analyze")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)}\n")


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(100_000)  # Importing and tracing make many objects, and little garbage.
    try:
        _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ZeroError, OSError) as error:
        _warn(str(error))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _warn(text: str) -> None:
    # In one write, so that a library's threads can't print into the middle of it.
    sys.stderr.write(printable(" ".join(["zero:", *text.splitlines()])) + "\n")


def _dispatch(argv: list[str]) -> None:
    # No abbreviations: a later flag could make one ambiguous and break a user's script.
    parser = _Parser(prog="zero", description="AlphaGo Zero for Go, in JAX.", allow_abbrev=False)
    parser.add_argument(
        "--version", action="version", version=importlib.metadata.version("zero-go")
    )
    commands = parser.add_subparsers(required=True, title="commands")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:  # Imports take seconds, so only the chosen command's are made.
            module = importlib.import_module(f"zero.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, typed=argv)
    arguments = parser.parse_args(argv or ["--help"])
    if argv[0] in _LONG_COMMANDS and "jax" not in sys.modules:
        is_json = getattr(arguments, "json", False)
        print("Loading JAX.", file=sys.stderr if is_json else sys.stdout, flush=True)
    importlib.import_module("zero.runtime.process").quiet_idle_libtpu()
    if argv[0] in _BESIDE_A_TRAINER:
        importlib.import_module("zero.runtime.sharing").give_way(_warn)
    arguments.run(arguments)
