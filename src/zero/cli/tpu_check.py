import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Iterator

import jax

from zero.alphago.config import alphago_preset
from zero.cli import flags
from zero.diagnostics import cycles, pipeline_check, tpu_check
from zero.errors import ZeroError
from zero.selfplay.presets import PRESETS

_PRESET = "tpu-9x9"
_PIPELINE = "paper"
_MEMORY = {
    "resident": "the replay window, the weights and the programs",
    "rounds": "the games and two rounds of their moves",
    "play": "while playing",
    "store": "while storing a round",
    "learn": "while learning",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"The other flags are those of `zero train`, with {_PRESET}'s values."
    parser.add_argument(
        "--preset",
        choices=(*PRESETS, _PIPELINE),
        default=_PRESET,
        help=f"{_PIPELINE} is that of `zero alphago` [{_PRESET}]",
    )
    parser.add_argument("--tpu", default="v5e-8", help="v4, v5e, v5p or v6e, and a size [v5e-8]")
    parser.add_argument("--model", metavar="M", help="whose games measure the depth of the trees")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    flags.add_settings(parser, PRESETS[_PRESET], skip={"preset", "init_from"})


def run(arguments: argparse.Namespace) -> None:
    # A TPU that is attached may be training.
    jax.config.update("jax_platforms", "cpu")
    os.environ.setdefault("ALLOW_MULTIPLE_LIBTPU_LOAD", "true")
    changes = flags.changes(arguments, PRESETS[_PRESET]) | {"preset": arguments.preset}
    if arguments.preset != _PIPELINE:
        config = PRESETS[arguments.preset].replace(**changes)
        report = tpu_check.check(config, arguments.tpu, arguments.model, _progress)
    elif len(changes) > 1 or arguments.model:
        raise ZeroError(
            f"the preset {_PIPELINE} takes none of the flags of `zero train`, or --model"
        )
    else:
        report = pipeline_check.check(alphago_preset(_PIPELINE), arguments.tpu)
    print(json.dumps(dataclasses.asdict(report)) if arguments.json else "\n".join(_lines(report)))
    if not report.fits:
        remedy = "choose a larger slice" if arguments.preset == _PIPELINE else _remedy(report)
        raise ZeroError(f"this doesn't fit a {report.tpu}; {remedy}")


def _progress(line: str) -> None:
    if sys.stderr.isatty():
        print(line, file=sys.stderr)


def _remedy(report: tpu_check.Report) -> str:
    if not report.advice:
        return "no batch is small enough: it needs fewer simulations or a smaller network"
    settings = (f"--{name.replace('_', '-')} {value}" for name, value in report.advice.items())
    return f"it does with {' '.join(settings)}"


def _lines(report: tpu_check.Report) -> Iterator[str]:
    yield f"Compiled for the {report.chips} chips of a {report.tpu}. All figures are estimates.\n"
    yield (
        f"Memory of a chip: {report.hbm_bytes / 1e9:.2f} of {report.hbm_limit_bytes / 1e9:.2f} GB, "
        + ("which fits" if report.fits else "which doesn't fit")
    )
    yield from (
        f"  {size / 1e9:7.2f}  {_MEMORY.get(part, part)}" for part, size in report.memory.items()
    )
    if not (report.cycles and report.charged and report.iteration_cycles and report.turns):
        return
    total = sum(report.cycles.values())
    yield "\nCycles of one simulation in each of a chip's games:"
    yield from _shares(report.cycles, total)
    yield (
        f"\nOf those, with no estimate from the compiler. A gather or scatter is charged "
        f"{cycles.ROW_SECONDS * 1e9:.0f} ns a row\nof {cycles.ROW_WORDS} words, and anything else "
        "its bytes at the speed of the memory:"
    )
    large = {kind: cost for kind, cost in report.charged.items() if cost >= total / 1000}
    if small := [kind for kind in report.charged if kind not in large]:
        large[", ".join(small)] = sum(report.charged[kind] for kind in small)
    yield from _shares(large, total)
    yield "\nCycles of an iteration:"
    yield from _shares(report.iteration_cycles, sum(report.iteration_cycles.values()))
    model = report.turns_measured_with
    counts = ", ".join(f"{name} {turns:.1f}" for name, turns in report.turns.items())
    yield f"\nTurns of the loops, {f'measured with the model {model}' if model else 'assumed'}:"
    yield f"  {counts}"


def _shares(parts: dict[str, float], total: float) -> Iterator[str]:
    return (f"  {part:15,.0f} {part / total:6.1%}  {name}" for name, part in parts.items())
