"""`zero report`: writes a run's curves, openings and settings as one HTML file."""

import argparse

from zero.cli import arms, outputs
from zero.cli.extras import needing
from zero.errors import ZeroError
from zero.runtime import files, paths, process, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="D",
        help="a run directory, or several whose curves are drawn together",
    )
    arms.add_flag(parser, "draw a group of runs as their mean, with an interval across them")
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="the HTML file to write [report.html in the first run directory]",
    )
    parser.add_argument(
        "--x-axis",
        choices=("minutes", "teraflops", "iterations"),
        help="what the curves are drawn against [minutes, and teraflops for fixed opponents]",
    )
    outputs.add_flag(parser)


def run(arguments: argparse.Namespace) -> None:
    with needing("web"):
        from zero.web.report import is_report, report
    grouped = arms.given(arguments)
    if not (runs := [*arguments.runs, *(run for members in grouped.values() for run in members)]):
        raise ZeroError("name a run directory to report on")
    process.leave_accelerators()
    process.configure()
    name = arguments.out or str(paths.locate(runs[0]) / "report.html")
    out = outputs.destination(name, arguments, is_report)
    files.write_text(out, report(arguments.runs, grouped, arguments.x_axis))
    progress.tell(f"Wrote {name}")
