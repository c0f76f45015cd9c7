"""`zero measure`: how well models predict a data set's held-out games, and its labels."""

import argparse
import dataclasses
import json
from collections.abc import Iterator

from zero.cli import own_code
from zero.datasets import DEFAULT_POSITIONS, measure_predictions
from zero.models import load_with_any_of
from zero.runtime import process, progress
from zero.supervised.data.stored import read_summary
from zero.supervised.held_out import Predictions

# A field, its label and its format.
_OF_GAMES = [("accuracy", "moves predicted", ".1%"), ("value_error", "Brier score", ".3f")]
_OF_LABELS = [
    ("agreement", "the teacher's top move", ".1%"),
    ("policy_divergence", "policy divergence, in nats", ".3f"),
    ("win_rate_error", "win rate error", ".1%"),
    ("score_error", "score error, in points", ".2f"),
    ("ownership_error", "ownership error", ".3f"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="M", help="a model file, a run directory or a KataGo network")
    add("--data", required=True, metavar="DIR", help="a data set, from `zero dataset`")
    add("--size", type=int, metavar="S", help="the board's size [the data set's commonest]")
    add(
        "--positions",
        type=int,
        default=DEFAULT_POSITIONS,
        metavar="N",
        help="how many positions to draw, which are the same for every model [%(default)s]",
    )
    own_code.add_network(parser, action="append", default=[])
    add("--json", action="store_true", help="print the figures as JSON")


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    size = arguments.size or read_summary(arguments.data).commonest_size
    networks = own_code.load_each(arguments.network)
    models = {name: load_with_any_of(name, networks) for name in arguments.models}
    rows = []
    for name, model in models.items():
        found = measure_predictions(model, arguments.data, size=size, positions=arguments.positions)
        rows.append({"name": name, "learned_from": model.learned_from} | dataclasses.asdict(found))
        if not arguments.json:
            progress.tell(f"{name}, which learned from {', '.join(model.learned_from)}")
            print(*_lines(found, size), sep="\n", flush=True)
    if arguments.json:
        print(json.dumps({"size": size, "models": rows}, allow_nan=False))


def _lines(found: Predictions, size: int) -> Iterator[str]:
    yield (
        f"  On {found.positions:,} positions of {found.games:,} held-out {size}x{size} games, "
        "with 95% intervals:"
    )
    for figures, rows in ((found, _OF_GAMES), (found.teacher, _OF_LABELS)):
        for name, label, form in rows:
            if (value := getattr(figures, name, None)) is not None:
                low, high = getattr(figures, f"{name}_interval")
                yield f"    {label:28}{value:>7{form}}  {low:{form}} to {high:{form}}"
    for tenth in found.calibration:
        label, (low, high) = f"won, where it said {tenth.predicted:.0%}", tenth.won_interval
        yield f"    {label:28}{tenth.won:>7.0%}  {low:.0%} to {high:.0%}, in {tenth.positions:,}"
