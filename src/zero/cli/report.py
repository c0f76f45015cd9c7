"""`zero report`: writes a run's curves, openings and settings as one HTML file."""

import argparse

from zero.cli.extras import needing_web
from zero.runtime import files, paths, process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="D",
        help="a run directory, or several whose curves are drawn together",
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="the HTML file to write [report.html in the first run directory]",
    )


def run(arguments: argparse.Namespace) -> None:
    with needing_web():
        from zero.web.report import report
    process.leave_accelerators()
    process.configure()
    out = (
        paths.locate(arguments.out)
        if arguments.out
        else paths.locate(arguments.runs[0]) / "report.html"
    )
    files.write_text(out, report(arguments.runs))
    print(f"Wrote {out}")
