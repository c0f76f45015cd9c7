"""`--arm NAME RUN RUN...`: a group of runs that differ only in their seeds."""

import argparse

from zero.errors import ZeroError


def add_flag(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--arm",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME", "RUN"),
        help=f"{purpose}; give it once for each group",
    )


def given(arguments: argparse.Namespace) -> dict[str, list[str]]:
    arms = {name: runs for name, *runs in arguments.arm}
    if len(arms) < len(arguments.arm):
        raise ZeroError("two arms have the same name")
    for name, runs in arms.items():
        if len(runs) < 2:
            raise ZeroError(f"the arm {name} needs at least two runs, after its name")
    return arms
