"""`--network FILE:NAME` and `--optimizer FILE:NAME`: the only code of a user's that Zero runs."""

import argparse
import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from zero.errors import ZeroError


def add_network(parser: Any, **options: Any) -> None:
    parser.add_argument(
        "--network",
        metavar="FILE:NAME",
        help="a network of your own: the Python file to run, and the variable that holds it",
        **options,
    )


def add_for_training(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("code of your own (see docs/library.md)")
    add_network(group)
    group.add_argument(
        "--optimizer", metavar="FILE:NAME", help="an optax optimiser, named in the same way"
    )


def for_training(arguments: argparse.Namespace) -> Callable[[], tuple[Any, Any]]:
    return lambda: (load(arguments.network), load(arguments.optimizer))


def load_each(references: list[str]) -> list[Any]:
    return [load(reference) for reference in dict.fromkeys(references)]


def load(reference: str | None) -> Any:
    """The value of the variable NAME in the Python file FILE, or None if nothing is named."""
    if reference is None:
        return None
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not name.isidentifier() or path.suffix != ".py":
        raise ZeroError(f"expected FILE:NAME, such as my_network.py:network, not {reference!r}")
    if not path.is_file():
        raise ZeroError(f"there is no file {file}")
    if (value := getattr(_imported(path), name, None)) is None:
        raise ZeroError(f"{file} defines no {name}")
    return value


def _imported(path: Path) -> ModuleType:
    """It runs once, and can import its neighbours as a script can. Its `__main__` part is left."""
    if str(path) not in sys.modules:
        spec = importlib.util.spec_from_file_location(str(path), path)
        assert spec and spec.loader
        sys.path.append(str(path.parent))
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            del sys.modules[spec.name]
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
            where = f"{path}{''.join(lines[-1:])}"
            raise ZeroError(f"{where}: {type(error).__name__}: {error}") from error
    return sys.modules[str(path)]


def add_model(parser: argparse.ArgumentParser, description: str) -> None:
    """`--model`, and the `--network` that it may need."""
    text = f"{description} [%(default)s]"
    parser.add_argument("--model", default="default", metavar="M", help=text)
    add_network(parser)
