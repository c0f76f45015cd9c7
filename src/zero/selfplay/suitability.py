"""Refuses a run whose network can't learn from the games that its settings would play."""

import jax
import numpy as np

from zero.errors import ZeroError
from zero.go import Go
from zero.nets.network import Network
from zero.selfplay.config import TrainConfig


def require_suitable(config: TrainConfig, network: Network) -> None:
    if not (network.has_policy and network.has_value):
        raise ZeroError(
            "self-play needs a network with both a policy and a value, and "
            f"{network.config.architecture} has only one"
        )
    # A handicap game gets a komi of its own, too.
    varies_komi = config.selfplay.komi_spread or config.selfplay.handicap_share
    if varies_komi and not _sees_komi(network, config.size):
        raise ZeroError(
            "the games' komi varies, but the network's input doesn't show it, so their results "
            "can't be learned; set selfplay.komi_spread and selfplay.handicap_share to 0, or "
            "choose planes that show the komi"
        )


def require_every_board(config: TrainConfig, network: Network) -> None:
    for size in set(config.round_sizes) - {config.size}:
        if not (network.fits_any_board and network.has_same_weights(config.size, size)):
            raise ZeroError(
                f"selfplay.sizes has {size}, but this network's weights fit only one board, "
                f"which is {config.size}x{config.size}"
            )


def _sees_komi(network: Network, size: int) -> bool:
    if network.name is None or network.encode is None:
        return network.config.planes != "paper"

    @jax.jit
    def inputs(komis: jax.Array) -> tuple[jax.Array, ...]:
        return network.inputs(jax.vmap(lambda komi: Go(size).init(komi=komi).position)(komis))

    return any((one != other).any() for one, other in jax.device_get(inputs(np.array([0, 7.5]))))
