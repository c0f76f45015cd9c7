"""Frozen dataclasses whose fields check themselves and describe their own flags."""

import dataclasses
import difflib
import functools
import math
import numbers
import os
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Self, TypeVar

from zero.errors import ZeroError

Preset = TypeVar("Preset", bound="Settings")

_INT32_MAX = 2**31 - 1  # Counts reach the device as int32.
_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str | os.PathLike, "text"),
    tuple: (list | tuple, "a list"),
}


def setting(
    default: Any,
    description: str,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
) -> Any:
    """A field of `Settings`. The bounds are inclusive."""
    metadata = {"description": description, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def kind_of(field: dataclasses.Field) -> type:
    """The field's type, without its `| None`."""
    if typing.get_origin(field.type) is tuple:
        return tuple
    return (typing.get_args(field.type) or (field.type,))[0]


def item_kind_of(field: dataclasses.Field) -> type:
    """Of a tuple's items."""
    return typing.get_args(field.type)[0]


def _checked(field: dataclasses.Field, value: Any, kind: type) -> Any:
    """The value as the field's own type, so that NumPy scalars can be stored and compared."""
    limits = field.metadata
    if value is None and type(None) in typing.get_args(field.type):
        return None
    accepted, words = _KINDS.get(kind, (kind, "a dict of settings"))
    if not isinstance(value, accepted):
        raise ZeroError(f"{field.name} must be {words}, not {value!r}")
    if kind not in _KINDS:
        return value
    if kind is tuple:
        return tuple(_checked(field, item, item_kind_of(field)) for item in value)
    value = kind(value)
    if limits["choices"] and value not in limits["choices"]:
        raise ZeroError(f"{field.name} must be {' or '.join(limits['choices'])}, not {value!r}")
    if kind is float and not math.isfinite(value):
        raise ZeroError(f"{field.name} must be finite, not {value}")
    if kind in (int, float):
        high = min(limits["high"], _INT32_MAX) if kind is int else limits["high"]
        if value < limits["low"]:
            raise ZeroError(f"{field.name} must be at least {limits['low']}, not {value}")
        if value > high:
            raise ZeroError(f"{field.name} must be at most {high}, not {value}")
    return value


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is a `setting`, or a group: another `Settings`."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _checked(field, getattr(self, field.name), kind_of(field))
            object.__setattr__(self, field.name, value)

    def replace(self, **changes: Any) -> Self:
        """A copy with changes. A group takes a dict: `replace(search={"simulations": 64})`."""
        names = [field.name for field in dataclasses.fields(self)]
        for name, change in changes.items():
            if name not in names:
                hints = difflib.get_close_matches(name, names, n=1)
                hint = f"; did you mean {hints[0]}?" if hints else ""
                raise ZeroError(f"{name} is not a setting{hint}")
            group = getattr(self, name)
            if isinstance(group, Settings) and isinstance(change, Mapping):
                try:
                    changes[name] = group.replace(**change)
                except ZeroError as error:
                    raise ZeroError(f"{name}.{error}") from None
        return dataclasses.replace(self, **changes)


def walk(settings: Settings, prefix: str = "") -> Iterator[tuple[str, dataclasses.Field, Any]]:
    """Every setting's dotted name, field and value."""
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if isinstance(value, Settings):
            yield from walk(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field, value


def differences(old: Settings, new: Settings) -> list[tuple[str, Any, Any]]:
    """The dotted name and both values of each setting that differs."""
    pairs = zip(walk(old), walk(new), strict=True)
    return [(name, before, after) for (name, _, before), (_, _, after) in pairs if before != after]


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Values under dotted names, as `Settings.replace` takes them."""
    changes: dict[str, Any] = {}
    for name, value in flat.items():
        *groups, last = name.split(".")
        functools.reduce(lambda at, group: at.setdefault(group, {}), groups, changes)[last] = value
    return changes


def dotted(changes: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Undoes `nested`. A whole group may be given as its `Settings`."""
    flat: dict[str, Any] = {}
    for name, value in changes.items():
        group = vars(value) if isinstance(value, Settings) else value
        is_group = isinstance(group, Mapping)
        flat |= dotted(group, f"{prefix}{name}.") if is_group else {prefix + name: value}
    return flat


def from_text(field: dataclasses.Field, text: str) -> Any:
    """A setting's value, as a flag or a stage writes it."""
    kind = kind_of(field)
    try:
        if kind is tuple:
            return tuple(map(item_kind_of(field), text.replace(",", " ").split()))
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        words = "numbers such as 4,6" if kind is tuple else _KINDS[kind][1]
        raise ZeroError(f"expected {words}, not {text!r}") from None


def as_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def preset_named(name: str, presets: Mapping[str, Preset]) -> Preset:
    if name not in presets:
        raise ZeroError(f"there is no preset {name!r}; choose from {', '.join(presets)}")
    return presets[name]
