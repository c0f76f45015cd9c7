"""`zero export`: writes a run's latest model to one file."""

import argparse

from zero.models import export_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run_dir", metavar="D", help="the run directory whose latest model is exported"
    )
    parser.add_argument("--out", required=True, metavar="M", help="the model file to write")


def run(arguments: argparse.Namespace) -> None:
    iteration = export_model(arguments.run_dir, arguments.out)
    print(f"Wrote the model of iteration {iteration} to {arguments.out}")
