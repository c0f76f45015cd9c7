"""`init_from`: a run that begins with another model's weights."""

import jax.numpy as jnp
from flax import traverse_util
from jax import Array

from zero.errors import ZeroError
from zero.nets.config import NetworkConfig
from zero.nets.model import config_in, read_stored, require_any_board
from zero.nets.network import Network, Variables, shapes_by_name
from zero.settings import differences


def read_weights(path: str, network: Network, size: int) -> Variables:
    """Refuses a model that this network can't begin from."""
    header, weights = read_stored(path)
    theirs = config_in(path, header)
    is_relative = theirs.architecture in network.starts_from
    causes = _config_differences(theirs, network, is_relative)
    if (name := header.get("custom_network")) and network.name is None:
        causes.append(f"it was trained with the custom network {name}")
    if not causes:
        require_any_board(network, header["size"], size)
        causes = [] if is_relative else _misfits(weights, network.shapes(size))[:1]
    if causes:
        raise ZeroError(f"the run can't start from {path}: {'; '.join(causes)}")
    return weights


def _config_differences(theirs: NetworkConfig, network: Network, is_relative: bool) -> list[str]:
    ours = network.config
    if network.fits_any_board:  # Only such a network's new blocks begin as the identity.
        ours = ours.replace(blocks=min(ours.blocks, theirs.blocks))
    if is_relative:
        theirs = theirs.replace(architecture=ours.architecture, moves_ahead=ours.moves_ahead)
    return [
        f"network.{name} is {old} there, not {new}" for name, old, new in differences(theirs, ours)
    ]


def _misfits(weights: Variables, expected: Variables) -> list[str]:
    ours = shapes_by_name(expected)
    return [
        f"{name} is {shape} there, but {ours.get(name, 'absent')} here"
        for name, shape in shapes_by_name(weights).items()
        if ours.get(name) != shape
    ]


def transplant(kept: Variables, fresh: Variables) -> Variables:
    """What the model lacks stays fresh. New blocks begin as the identity, so it plays the same."""
    old, new = (traverse_util.flatten_dict(each) for each in (kept, fresh))
    taken = {name: _widened(old[name], new[name].shape) for name in new if name in old}
    return traverse_util.unflatten_dict(new | taken)


def _widened(weights: Array, shape: tuple[int, ...]) -> Array:
    """A related architecture may read more planes. Their weights begin as zeros."""
    return jnp.pad(weights, [(0, new - old) for old, new in zip(weights.shape, shape, strict=True)])
