"""Builds the network that a run's settings or a model's header name, or a user's own."""

import dataclasses

import flax.linen as nn

from zero.alphago import networks as alphago
from zero.errors import ZeroError
from zero.nets import architectures
from zero.nets.config import NetworkConfig
from zero.nets.network import Network

Custom = Network | nn.Module  # A bare module reads the planes that the settings choose.

_ARCHITECTURES = architectures.ARCHITECTURES | alphago.ARCHITECTURES


def build(config: NetworkConfig, custom: Custom | None = None) -> Network:
    if custom is not None:
        return dataclasses.replace(named(custom), config=config)
    if config.architecture not in _ARCHITECTURES:
        raise ZeroError(
            f"there is no network.architecture {config.architecture!r}; "
            f"choose from {', '.join(_ARCHITECTURES)}"
        )
    return _ARCHITECTURES[config.architecture](config)


def named(custom: Custom) -> Network:
    """A user's network, under its own name or else that of its module's class."""
    network = Network(custom) if isinstance(custom, nn.Module) else custom
    if not (isinstance(network, Network) and isinstance(network.module, nn.Module)):
        raise ZeroError(
            "a network must be an instance of a Flax module, or a zero.Network of one, "
            f"not {custom!r:.60}"
        )
    return dataclasses.replace(network, name=network.name or type(network.module).__name__)
