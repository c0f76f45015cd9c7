"""`zero dataset`: makes a data set from game records, or from a run's self-play games."""

import argparse
import dataclasses
import json
import os
from collections.abc import Iterator

from zero.cli import own_code
from zero.datasets import make_dataset
from zero.models import load_model
from zero.runtime import process, progress
from zero.supervised.data.importing import DEFAULT_HELD_OUT
from zero.supervised.data.stored import SKIPPED, Summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="PATH",
        help="an SGF file, a folder or a zip or tar archive of them, a run directory or a data set",
    )
    add("--out", required=True, metavar="DIR", help="a new folder for the data set")
    add(
        "--held-out",
        type=float,
        default=DEFAULT_HELD_OUT,
        metavar="X",
        help="the fraction of the games to hold out from training, for validation [%(default)s]",
    )
    add("--teacher", metavar="M", help="a model or a KataGo network that labels the positions")
    add(
        "--positions",
        type=int,
        metavar="N",
        help="the most positions of each board size that the teacher labels [all]",
    )
    own_code.add_network(parser)
    add("--json", action="store_true", help="print the counts of kept and skipped games as JSON")


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    network = own_code.load(arguments.network)
    teacher = None if arguments.teacher is None else load_model(arguments.teacher, network=network)
    summary = make_dataset(
        arguments.inputs,
        arguments.out,
        held_out=arguments.held_out,
        teacher=teacher,
        positions=arguments.positions,
    )
    if arguments.json:
        print(json.dumps(dataclasses.asdict(summary)))
    else:
        progress.tell(*_lines(summary, arguments.out))


def _lines(summary: Summary, out: str) -> Iterator[str]:
    kept = sum(counts.games for counts in summary.sizes.values())
    skipped = sum(summary.skipped.values())
    yield f"Games read: {kept + skipped:,}. Kept in {out}: {kept:,}"
    for size, counts in sorted(summary.sizes.items()):
        yield (
            f"  {size}x{size}: {counts.games:,}, with {counts.moves:,} moves; "
            f"{counts.held_out:,} held out, {counts.handicap:,} with setup stones, "
            f"{counts.no_result:,} with no result"
        )
    if summary.teacher:
        labels = sum(counts.labels for counts in summary.sizes.values())
        yield f"Positions labelled: {labels:,}, with {summary.teacher_teraflops:,.2f} teraflops"
    if skipped:
        yield f"Skipped, and listed in {os.path.join(out, SKIPPED)}: {skipped:,}"
    for cause, games in sorted(summary.skipped.items(), key=lambda item: -item[1]):
        yield f"  {cause}: {games:,}"
