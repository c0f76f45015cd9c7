"""A model is a network and its weights. Its file is one `.npz`, with no code in it."""

import dataclasses
import hashlib
import json
import os
import pathlib
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from zero.errors import ZeroError
from zero.go import Go, State
from zero.go.position import Position
from zero.nets.config import NetworkConfig
from zero.nets.network import SOWN, Network, Variables
from zero.nets.prediction import Prediction
from zero.runtime import files, paths, process
from zero.runtime.run_directory import RunDirectory

FORMAT_VERSION = 1
DEFAULT = "default"  # The name of the model that ships. A file of that name is `./default`.
# Where a model's knowledge may have come from. A KataGo network is listed under its own name.
SELF_PLAY, RECORDS, TEACHER = "self-play", "game records", "a teacher's labels"
UNRECORDED = "an unrecorded source"
_KATAGO_SUFFIXES = (".gz", ".bin", ".txt")
# A header of version 1 may leave these out.
_IMPLIED_IN_VERSION_1 = {
    "architecture": "pooled",
    "planes": "rules",
    "liberties": False,
    "counts": False,
    "moves_ahead": 1,
}

_HEADER_KINDS: dict[str, Any] = {
    "size": int,
    "komi": int | float,
    "iteration": int,
    "custom_network": str | None,
    "learned_from": list,
    "parts": dict,
    "search": dict,
}

Header = dict[str, Any]

_predict = jax.jit(Network.predict)


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    network: Network
    variables: Variables = dataclasses.field(repr=False)
    size: int  # of the board that it was trained on
    komi: float  # that it was trained with
    iteration: int
    learned_from: tuple[str, ...] = dataclasses.field(default=(UNRECORDED,), kw_only=True)

    @property
    def is_from_nothing(self) -> bool:
        return self.learned_from == (SELF_PLAY,)

    def predict(self, states: State) -> Prediction:
        """The network's view of a batch of games, with no search."""
        return _predict(self.network, self.variables, states.batched_position())

    def predict_at(self, positions: Position) -> Prediction:
        """The same for a batch of positions."""
        return self.predict(State(positions, past=positions.moves))

    @property
    def has_value(self) -> bool:
        return self.network.has_value

    def digest(self) -> str:
        """Of its weights. Stored games are found by it, so it is part of their format."""
        return digest_of(self.variables)

    def flops(self, size: int) -> int:
        """Of one evaluation on a board of this size."""
        return self.network.flops(size)

    def require_size(self, size: int) -> None:
        if size != self.size:
            require_any_board(self.network, self.size, size)
            self.network.check_weights(self.variables, size)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_stored(path, self.header(), self.variables)

    def header(self) -> Header:
        return {
            "network": dataclasses.asdict(self.network.config),
            "custom_network": self.network.name,
            "size": self.size,
            "komi": self.komi,
            "iteration": self.iteration,
            "learned_from": self.learned_from,
        }


def digest_of(variables: Any) -> str:
    digest = hashlib.sha256()
    for weights in jax.tree.leaves(variables):
        digest.update(np.asarray(weights).tobytes())
    return digest.hexdigest()[:16]


def require_any_board(network: Network, trained_on: int, size: int) -> None:
    if size != trained_on and not network.fits_any_board:
        kind = network.name or network.config.architecture
        raise ZeroError(
            f"a {kind} network plays only the board that it was "
            f"trained on, {trained_on}x{trained_on}, not {size}x{size}"
        )


def read_model(path: str | os.PathLike[str], build: Callable[[NetworkConfig], Network]) -> Model:
    """Reads a model whose architecture the caller knows. `models.load_model` reads any."""
    return from_stored(path, *read_stored(path), build)


def from_stored(
    path: object, header: Header, variables: Variables, build: Callable[[NetworkConfig], Network]
) -> Model:
    network = build(config_in(path, header))
    try:
        model = Model(network, variables, header["size"], header["komi"], header["iteration"])
    except KeyError as error:
        raise ZeroError(f"{path} is damaged: its header has no {error}") from error
    Go(model.size, model.komi)  # This refuses a board or a komi that can't be.
    process.configure()  # What follows starts JAX, and then it would be too late.
    network.check_weights(variables, model.size)
    if network.name and not network.has_same_weights(model.size, model.size + 1):
        network = dataclasses.replace(network, fits_any_board=False)
    return dataclasses.replace(
        model, network=network, variables=jax.device_put(variables), learned_from=sources_in(header)
    )


def sources_in(header: Header) -> tuple[str, ...]:
    return tuple(map(str, header.get("learned_from", [UNRECORDED])))


def is_katago_file(source: str | os.PathLike[str]) -> bool:
    """By its name, unless that is a Zero model's, which is a zip file under any name."""
    path = _model_file(source)
    if path.suffix.lower() not in _KATAGO_SUFFIXES:
        return False
    with paths.accessing("read", path), path.open("rb") as file:
        return file.read(2) != b"PK"


def config_in(path: object, header: Header) -> NetworkConfig:
    if "parts" in header:
        raise ZeroError(f"{path} has several networks; name the folder of its run that has one")
    if not isinstance(header.get("network"), dict):
        raise ZeroError(f"{path} is damaged: its header has no 'network'")
    return NetworkConfig().replace(**_IMPLIED_IN_VERSION_1 | header["network"])


def network_of(path: str | os.PathLike[str]) -> NetworkConfig:
    """A model's network settings. This starts no device, so JAX can still be set up afterwards."""
    return config_in(path, read_stored(path)[0])


def write_stored(path: str | os.PathLike[str], header: Header, variables: Variables) -> None:
    arrays = {
        "header": np.array(json.dumps({"format_version": FORMAT_VERSION} | header)),
        "variables": variables,
    }
    files.write_arrays(paths.locate(path), arrays)


def read_stored(source: str | os.PathLike[str]) -> tuple[Header, Variables]:
    if is_katago_file(source):
        raise ZeroError(
            f"{source} is not a Zero model. To learn from a KataGo network, label positions with "
            "`zero dataset --teacher`, and train on them with `zero supervised`"
        )
    path = _model_file(source)
    arrays = files.read_arrays(path, holding="header")
    try:
        header = json.loads(str(arrays["header"]))
        version = int(header["format_version"])
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise ZeroError(f"{path} is not a Zero model") from error
    files.check_version(path, version, FORMAT_VERSION)
    # A file of version 1 may hold what a module sowed, beside its weights.
    collections = arrays.get("variables", {})
    if not all(map(_is_finite, jax.tree.leaves(collections))):
        raise ZeroError(f"{path} is damaged: some of its weights are not finite numbers")
    for name, kind in _HEADER_KINDS.items():
        if name in header and not isinstance(header[name], kind):
            raise ZeroError(f"{path} is damaged: its header's {name} is {header[name]!r:.40}")
    return header, {name: each for name, each in collections.items() if name not in SOWN}


def _is_finite(weights: np.ndarray) -> bool:
    # NumPy stores bfloat16 as plain bytes, which it can't judge.
    return weights.dtype.kind == "V" or (
        weights.dtype.kind in "biuf" and np.isfinite(weights).all()
    )


def _model_file(source: str | os.PathLike[str]) -> paths.Path:
    if source == DEFAULT:
        return pathlib.Path(__file__).with_name("default.npz")
    path = paths.locate(source)
    if not path.exists():
        raise ZeroError(f"there is no model or run directory at {source}")
    if not path.is_dir():
        return path
    run = RunDirectory(path)
    if run.read_config() is None:
        raise ZeroError(f"{source} is not a run directory: it has no {run.config.name}")
    if not (iterations := run.models.numbers()):
        raise ZeroError(f"the run in {source} has no model yet: it has stages to go, or is new")
    return run.models.path(iterations[-1])
