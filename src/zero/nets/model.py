"""A model is a network's config and weights. Its file is one `.npz`, with no code in it."""

import dataclasses
import json
import os
import pathlib
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from zero.errors import ZeroError
from zero.go import State
from zero.nets.config import NetworkConfig
from zero.nets.network import Network, Variables
from zero.nets.prediction import Prediction
from zero.runtime import files, paths, process
from zero.runtime.run_directory import RunDirectory

FORMAT_VERSION = 1
DEFAULT = "default"  # The name of the model that ships. A file of that name is `./default`.

_predict = jax.jit(Network.predict)


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    network: Network
    variables: Variables = dataclasses.field(repr=False)
    size: int  # the board that it was trained on
    komi: float  # and the komi
    iteration: int

    def predict(self, states: State) -> Prediction:
        """The network's view of a batch of games, with no search."""
        return _predict(self.network, self.variables, states.batched_position())

    def require_size(self, size: int) -> None:
        if size == self.size:
            return
        if not self.network.config.fits_any_board:
            raise ZeroError(
                f"a {self.network.config.architecture} network plays only the board that it was "
                f"trained on, {self.size}x{self.size}, not {size}x{size}"
            )
        self.network.check_weights(self.variables, size)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_stored(path, self.header(), self.variables)

    def header(self) -> dict[str, Any]:
        return {
            "network": dataclasses.asdict(self.network.config),
            "custom_network": self.network.name,
            "size": self.size,
            "komi": self.komi,
            "iteration": self.iteration,
        }


def load_model(path: str | os.PathLike[str], *, network: nn.Module | None = None) -> Model:
    """A model that is one network. `players.load_model` reads any."""
    header, variables = read_stored(path)
    if "parts" in header:
        raise ZeroError(f"{path} has several networks; name one, such as its run's policy folder")
    return from_stored(path, header, variables, network)


def from_stored(
    path: object, header: dict[str, Any], variables: Variables, network: nn.Module | None = None
) -> Model:
    try:
        built = Network(NetworkConfig().replace(**header["network"]), network)
        model = Model(built, variables, header["size"], header["komi"], header["iteration"])
        trained_with = header["custom_network"]
    except KeyError as error:
        raise ZeroError(f"{path} is damaged: its header has no {error}") from error
    if trained_with and network is None:
        raise ZeroError(
            f"{path} was trained with the custom network {trained_with}; "
            "load it in Python with zero.load_model(path, network=...)"
        )
    process.configure()  # What follows starts JAX, and then it would be too late.
    built.check_weights(variables, model.size)
    return dataclasses.replace(model, variables=jax.device_put(variables))


def network_of(path: str | os.PathLike[str]) -> NetworkConfig:
    """A model's network. Unlike `load_model`, this starts no device, so JAX can still be set up."""
    header, _ = read_stored(path)
    return NetworkConfig().replace(**header.get("network", {}))


def export_model(source: str | os.PathLike[str], out: str | os.PathLike[str]) -> int:
    """Writes a run's latest model alone, whatever its network. Returns the model's iteration."""
    header, variables = read_stored(source)
    write_stored(out, header, variables)
    return header["iteration"]


def write_stored(
    path: str | os.PathLike[str], header: dict[str, Any], variables: Variables
) -> None:
    arrays = {
        "header": np.array(json.dumps({"format_version": FORMAT_VERSION} | header)),
        "variables": variables,
    }
    files.write_arrays(paths.locate(path), arrays)


def read_stored(source: str | os.PathLike[str]) -> tuple[dict[str, Any], Variables]:
    path = _model_file(source)
    arrays = files.read_arrays(path)
    try:
        header = json.loads(str(arrays["header"]))
        version = int(header["format_version"])
    except (KeyError, ValueError, TypeError) as error:
        raise ZeroError(f"{path} is not a Zero model") from error
    files.check_version(path, version, FORMAT_VERSION)
    return header, arrays.get("variables", {})


def _model_file(source: str | os.PathLike[str]) -> paths.Path:
    if source == DEFAULT:
        return pathlib.Path(__file__).with_name("default.npz")
    path = paths.locate(source)
    if not path.exists():
        raise ZeroError(f"there is no model or run directory at {source}")
    if not path.is_dir():
        return path
    run = RunDirectory(path)
    if (config := run.read_config()) is None:
        raise ZeroError(f"{source} is not a run directory: it has no {run.config.name}")
    iterations = run.models.numbers()
    if not iterations and config.get("command") == "alphago":
        raise ZeroError(f"{source} has stages to go: `zero alphago all` finishes them")
    if not iterations:
        raise ZeroError(f"the run in {source} has no model yet")
    return run.models.path(iterations[-1])
