"""`init_from`: a run that begins with another model's weights."""

from zero.errors import ZeroError
from zero.nets.config import OWN_NETWORKS, NetworkConfig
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
        is_wider = theirs.channels < network.config.channels
        causes = [] if is_relative or is_wider else _misfits(weights, network.shapes(size))[:1]
    if causes:
        raise ZeroError(f"the run can't start from {path}: {'; '.join(causes)}")
    return weights


def _config_differences(theirs: NetworkConfig, network: Network, is_relative: bool) -> list[str]:
    ours = network.config
    if network.fits_any_board:  # Only such a network's new blocks begin as the identity.
        ours = ours.replace(blocks=min(ours.blocks, theirs.blocks))
    if ours.architecture in OWN_NETWORKS and network.name is None:
        ours = ours.replace(channels=min(ours.channels, theirs.channels))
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
