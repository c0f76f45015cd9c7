"""Zero's own network and AlphaGo Zero's, each with its input."""

import dataclasses
from collections.abc import Callable

from jax import Array

from zero.errors import ZeroError
from zero.go.position import Position
from zero.nets.config import PAPER_NETWORKS, NetworkConfig
from zero.nets.network import Network
from zero.nets.paper import PaperNet
from zero.nets.planes import input_planes, komi_received
from zero.nets.resnet import ResNet

Builder = Callable[[NetworkConfig], Network]


def default_planes(position: Position, *, history: int = 3, liberties: bool = True) -> Array:
    """The planes that Zero's own network reads, for an encoding that adds to them."""
    return input_planes(position, NetworkConfig(history=history, liberties=liberties))


@dataclasses.dataclass(frozen=True)
class _PlanesAndKomi:
    config: NetworkConfig

    def __call__(self, position: Position) -> tuple[Array, Array]:
        return input_planes(position, self.config), komi_received(position)


def pooled(config: NetworkConfig) -> Network:
    require_one_move(config)
    module, encode = ResNet(config, None), _PlanesAndKomi(config)
    return Network(module, encode=encode, config=config, takes_dtype=True)


def paper(config: NetworkConfig) -> Network:
    require_one_move(config)
    return Network(PaperNet(config, None), config=config, takes_dtype=True, fits_any_board=False)


def require_one_move(config: NetworkConfig) -> None:
    if config.moves_ahead > 1:
        raise ZeroError(f"network.architecture is {config.architecture}, so moves_ahead must be 1")


ARCHITECTURES: dict[str, Builder] = {"pooled": pooled} | dict.fromkeys(PAPER_NETWORKS, paper)
