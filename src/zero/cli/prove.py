"""`zero prove`: checks and times an accelerator, and writes what it found to one file."""

import argparse
from typing import IO, Any

from zero.cli import outputs, preset_flags
from zero.diagnostics import proving, smoke
from zero.errors import ZeroError
from zero.runtime import files, process, progress

_PRESET, _MINUTES = "gpu-small", 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [FLAG ...]"
    add = parser.add_argument
    add("--out", default="proof.json", metavar="FILE", help="the file to write [%(default)s]")
    add("--trial-minutes", type=float, default=_MINUTES, metavar="X", help="of training [2]")
    outputs.add_flag(parser)
    preset_flags.add(parser, _PRESET)
    parser.epilog = f"{parser.epilog} It runs on a single host."


def run(arguments: argparse.Namespace) -> None:
    config = preset_flags.config_of(arguments)
    if not 0 < arguments.trial_minutes <= 60:
        raise ZeroError("--trial-minutes must be above 0, and at most 60")
    out = outputs.destination(arguments.out, arguments, _is_proof)
    smoke.keep_the_cpu()
    process.configure()
    found: dict[str, Any] = {"command": "zero prove"}
    for name, part in proving.prove(config, arguments.trial_minutes, progress.tell):
        found[name] = part
        files.write_json(out, proving.FORMAT_VERSION, found)  # So that a crash leaves the rest.
    progress.tell(f"Wrote {arguments.out}, which names no user, host or path.")
    smoke.require_agreement([smoke.Finding(**each) for each in found["comparison"]])


def _is_proof(file: IO[bytes]) -> bool:
    return b'"command": "zero prove"' in file.read(80)
