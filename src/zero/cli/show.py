"""`zero show`: prints the last position of a game record."""

import argparse
import json
import sys

import jax
import numpy as np

from zero.go.coordinates import vertex
from zero.go.diagram import diagram
from zero.go.rule_sets import RuleSet
from zero.records.record import Record, read_record
from zero.records.terms import Terms


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a game record in SGF, GIB or NGF")
    parser.add_argument("--json", action="store_true", help="print the position as JSON")


def run(arguments: argparse.Namespace) -> None:
    jax.config.update("jax_platforms", "cpu")  # An accelerator is slow to start, and may be busy.
    record = read_and_warn(arguments.file)
    line = record.line
    if arguments.json:
        black, white = (
            [vertex(point, line.size) for point in np.flatnonzero(line.board == stone).tolist()]
            for stone in (1, -1)
        )
        facts = {"size": line.size, "komi": record.komi, "moves": line.moves}
        terms = {"rules": line.rules.name, "assumed": sorted(record.terms.assumed)}
        print(json.dumps(facts | terms | {"black": black, "white": white}))
    else:
        print(diagram(line))
        print_facts(record, record.terms)


def read_and_warn(path: str, rules: RuleSet | None = None) -> Record:
    record = read_record(path, rules)
    for warning in record.warnings:
        print(f"zero: warning: {warning}", file=sys.stderr)
    return record


def print_facts(record: Record, terms: Terms) -> None:
    text = (
        f"Black (X)  {record.black or 'unknown'}\n"
        f"White (O)  {record.white or 'unknown'}\n"
        f"Komi       {terms.described('komi')}\n"
        f"Rules      {terms.described('rules')}\n"
        f"Result     {record.result or 'unknown'}\n"
        f"Moves      {record.line.moves}"
    )
    encoding = sys.stdout.encoding or "utf-8"  # The terminal may lack the letters of a name.
    print(text.encode(encoding, errors="replace").decode(encoding))
