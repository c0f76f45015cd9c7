"""A KataGo network file as a model."""

import dataclasses
import gzip
import os
import zlib
from typing import IO, Any, cast

import jax

from zero.errors import ZeroError
from zero.nets.config import NetworkConfig
from zero.nets.katago import planes, reading
from zero.nets.model import Model
from zero.nets.network import Network
from zero.runtime import paths, process

_SIZE, _KOMI = 19, 7.5  # It was trained on every board and komi, so these are only defaults.


@dataclasses.dataclass(frozen=True, eq=False)
class KataGoModel(Model):
    def save(self, path: str | os.PathLike[str]) -> None:
        raise ZeroError("a KataGo network can't be saved as a Zero model; copy its own file")


def read_katago(source: str | os.PathLike[str]) -> KataGoModel:
    path = paths.locate(source)
    with paths.accessing("read", path), path.open("rb") as file:
        try:
            stream = (
                cast(IO[bytes], gzip.GzipFile(fileobj=file))
                if path.suffix.lower() == ".gz"
                else file
            )
            name, (module, weights) = reading.read(stream)
            stream.read(64)  # gzip compares its checksum only at the end.
        except EOFError:
            raise ZeroError(f"{source} is cut short, so download it again") from None
        except (reading.Malformed, gzip.BadGzipFile, zlib.error) as error:
            raise ZeroError(f"{source} is not a KataGo network, or is damaged: {error}") from None
        except ZeroError as error:
            raise ZeroError(
                f"{source} is a kind of KataGo network that can't be used: {error}"
            ) from None
    process.configure()  # What follows starts JAX, and then it would be too late.
    network = _network(module)
    try:
        network.shapes(_SIZE)
    except (TypeError, ValueError):
        raise ZeroError(f"{source} is damaged: its layers don't fit one another") from None
    variables = jax.device_put({"params": weights})
    return KataGoModel(network, variables, _SIZE, _KOMI, 0, learned_from=(f"KataGo's {name}",))


def _network(module: Any) -> Network:
    config = NetworkConfig(
        architecture="katago", blocks=len(module.blocks), channels=module.top.channels, counts=False
    )
    return Network(module, encode=planes.encode, config=config)
