"""Zero's own networks and AlphaGo Zero's, each with its input."""

import dataclasses
from collections.abc import Callable

from jax import Array

from zero.errors import ZeroError
from zero.go.position import Position
from zero.nets.config import OWN_NETWORKS, PAPER_NETWORKS, NetworkConfig
from zero.nets.nested import NestedNet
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


def own(config: NetworkConfig) -> Network:
    require_one_move(config)
    module = {"nested": NestedNet, "pooled": ResNet}[config.architecture](config, None)
    return Network(module, encode=_PlanesAndKomi(config), config=config, takes_dtype=True)


def paper(config: NetworkConfig) -> Network:
    require_one_move(config)
    return Network(PaperNet(config, None), config=config, takes_dtype=True, fits_any_board=False)


def require_one_move(config: NetworkConfig) -> None:
    if config.moves_ahead > 1:
        raise ZeroError(f"network.architecture is {config.architecture}, so moves_ahead must be 1")


ARCHITECTURES: dict[str, Builder] = {
    **dict.fromkeys(OWN_NETWORKS, own),
    **dict.fromkeys(PAPER_NETWORKS, paper),
}
