"""`--rules`, for the commands that play or judge people's games."""

import argparse

from zero.errors import ZeroError
from zero.go import rule_sets
from zero.go.rule_sets import RuleSet


def add(parser: argparse.ArgumentParser, description: str) -> None:
    choices = "{" + ",".join(rule_sets.BY_NAME) + "}"
    parser.add_argument("--rules", type=_parse, metavar=choices, help=description)


def _parse(text: str) -> RuleSet:
    try:
        return rule_sets.named(text)
    except ZeroError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
