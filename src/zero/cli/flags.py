"""A flag for each setting: `learner.batch_size` becomes `--learner.batch-size`."""

import argparse
import dataclasses
import functools
from collections.abc import Collection, Sequence
from typing import Any

from zero.errors import ZeroError
from zero.settings import Settings, as_text, from_text, item_kind_of, kind_of, nested, walk

_PLACEHOLDERS = {int: "N", float: "X", tuple: "N,N", str: "TEXT"}


def _parse(field: dataclasses.Field, text: str) -> Any:
    try:
        return from_text(field, text)
    except ZeroError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_settings(
    parser: argparse.ArgumentParser,
    shown: Settings,
    skip: Collection[str] = (),
    switches: Collection[str] = (),
    leading: Sequence[str] = (),
) -> None:
    """`shown` supplies the values in the help. A flag that isn't given changes nothing.

    The flags of `switches` take no value, and turn their setting on. The help begins with those
    of `leading`, and lists the others by group.
    """
    settings = {name: (field, value) for name, field, value in walk(shown) if name not in skip}
    groups: dict[str, Any] = {"": parser}
    for name in dict.fromkeys([*leading, *settings]):
        field, value = settings[name]
        title = "" if name in leading else name.rpartition(".")[0] or ("run" if leading else "")
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        flag, description = "--" + name.replace("_", "-"), field.metadata["description"]
        if name in switches:
            groups[title].add_argument(flag, action="store_const", const=True, help=description)
            continue
        if kind_of(field) is tuple and item_kind_of(field) is str:  # A path may hold a comma.
            groups[title].add_argument(flag, nargs="*", metavar="TEXT", help=description)
            continue
        kind, choices = kind_of(field), field.metadata["choices"] or None
        groups[title].add_argument(
            flag,
            type=functools.partial(_parse, field),
            choices=choices,
            metavar="{true,false}" if kind is bool else None if choices else _PLACEHOLDERS[kind],
            help=description + ("" if value in (None, ()) else f" [{as_text(value)}]"),
        )


def given(arguments: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    """The flags that were given, by their dotted names."""
    values = {name: getattr(arguments, name, None) for name, _, _ in walk(settings)}
    return {name: value for name, value in values.items() if value is not None}


def changes(arguments: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    """The same, as `Settings.replace` takes them."""
    return nested(given(arguments, settings))
