"""`--print-command`: a command line that works from any folder, as a GUI needs it."""

import argparse
import os
import shlex
import sys

from zero.cli import own_code
from zero.models import load_model

_FLAG = "--print-command"


def add_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        _FLAG, action="store_true", help="print this command with full paths, to paste into a GUI"
    )


def show(arguments: argparse.Namespace) -> None:
    """The model is loaded first, because a GUI would hide the error."""
    words, typed = [], iter(arguments.typed)
    for word in typed:
        if word in ("--model", "--network"):
            next(typed)
        elif word != _FLAG and not word.startswith(("--model=", "--network=")):
            words.append(word)
    if arguments.model != "default":
        load_model(arguments.model, network=own_code.load(arguments.network))
        words += ["--model", _full(arguments.model)]
    if arguments.network:
        file, _, name = arguments.network.rpartition(":")
        words += ["--network", f"{_full(file) if os.path.exists(file) else file}:{name}"]
    print(shlex.join([sys.executable, "-m", "zero", *words]))


def _full(path: str) -> str:
    return path if "://" in path else os.path.abspath(os.path.expanduser(path))
