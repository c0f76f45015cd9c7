"""A flag for each setting: `learner.batch_size` becomes `--learner.batch-size`."""

import argparse
from collections.abc import Collection, Sequence
from typing import Any

from zero.settings import Settings, item_kind_of, kind_of, nested, walk

_PLACEHOLDERS = {int: "N", float: "X", tuple: "N,N", str: "TEXT"}


def _truth(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected true or false, not {word!r}")
    return word.lower() == "true"


def _numbers(words: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, words.replace(",", " ").split()))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers such as 4,6, not {words!r}") from None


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
            type={bool: _truth, tuple: _numbers}.get(kind, kind),
            choices=choices,
            metavar="{true,false}" if kind is bool else None if choices else _PLACEHOLDERS[kind],
            help=description + ("" if value in (None, ()) else f" [{as_flag(value)}]"),
        )


def as_flag(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def changes(arguments: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    """The flags that were given, as `Settings.replace` takes them."""
    given = {name: getattr(arguments, name, None) for name, _, _ in walk(settings)}
    return nested({name: value for name, value in given.items() if value is not None})
