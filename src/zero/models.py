"""Reads any model that Zero can play, whatever its network."""

import json
import os
from collections.abc import Sequence
from typing import IO

from zero import networks
from zero.alphago.system import AlphaGo
from zero.errors import ZeroError
from zero.nets.katago.model import read_katago
from zero.nets.model import Model, from_stored, is_katago_file, read_stored, write_stored
from zero.runtime import files


def load_model(path: str | os.PathLike[str], *, network: networks.Custom | None = None) -> Model:
    """Reads a model file, a run's latest model, a KataGo network, or "default", which ships.

    A model that was trained with a network of your own needs that again, as `network`.
    """
    if is_katago_file(path):
        if network is not None:
            raise ZeroError(f"{path} brings its own network, so it takes no other")
        return read_katago(path)
    header, variables = read_stored(path)
    name = header.get("custom_network")
    if name and network is None:
        raise ZeroError(
            f"{path} was trained with the custom network {name}; name its code with "
            "--network FILE:NAME, or in Python with zero.load_model(path, network=...)"
        )
    if network is not None and not name:
        raise ZeroError(f"{path} was trained with a built-in network, so it takes no other")
    if "parts" in header:
        return AlphaGo.from_stored(path, header, variables)
    return from_stored(path, header, variables, lambda config: networks.build(config, network))


def load_with_any_of(path: str | os.PathLike[str], offered: Sequence[networks.Custom]) -> Model:
    """Reads a model. If it needs a user's network, it takes the offered one of that name."""
    name = (
        read_stored(path)[0].get("custom_network") if offered and not is_katago_file(path) else None
    )
    fitting = [each for each in offered if networks.named(each).name == name]
    if len(fitting) > 1:
        raise ZeroError(f"two of the networks are called {name}; give each a name of its own")
    return load_model(path, network=fitting[0] if fitting else None)


def export_model(source: str | os.PathLike[str], out: str | os.PathLike[str]) -> int:
    """Writes a run's latest model to a file of its own, and returns the model's iteration."""
    header, variables = read_stored(source)
    if "iteration" not in header:
        raise ZeroError(f"{source} is damaged: its header has no 'iteration'")
    write_stored(out, header | {"exported": True}, variables)
    return header["iteration"]


def was_exported(file: IO[bytes]) -> bool:
    """Whether `export_model` wrote this. A run's own models don't say so."""
    try:
        _, header = next(files.arrays_in(file, holding="header"))
        return json.loads(str(header))["exported"]
    except Exception:
        return False
