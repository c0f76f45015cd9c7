"""`init_from`: a run that begins with another model's weights."""

import numpy as np
from flax import traverse_util

from zero.errors import ZeroError
from zero.nets.model import Model, load_model
from zero.nets.network import Network, Variables
from zero.settings import walk


def source_model(path: str, network: Network, size: int) -> Model:
    """Refuses a model that this network can't begin from."""
    model = load_model(path, network=network.custom)
    theirs = model.network.config
    ours = network.config
    if ours.fits_any_board:  # Only its new blocks begin as the identity.
        ours = ours.replace(blocks=min(ours.blocks, theirs.blocks))
    if (theirs.architecture, ours.architecture) == ("2016-policy", "2016-value"):
        theirs = theirs.replace(architecture=ours.architecture, moves_ahead=1)  # The same layers.
    differences = [
        f"network.{name} is {old} there, not {new}"
        for (name, _, old), (_, _, new) in zip(walk(theirs), walk(ours), strict=True)
        if old != new
    ]
    if differences:
        raise ZeroError(f"the run can't start from {path}: {'; '.join(differences)}")
    model.require_size(size)
    return model


def transplant(model: Model, fresh: Variables) -> Variables:
    """What the model lacks stays fresh. Such blocks begin as the identity, so it plays the same."""
    old, new = (traverse_util.flatten_dict(each) for each in (model.variables, fresh))
    kept = {name: _widened(old[name], new[name].shape) for name in new if name in old}
    return traverse_util.unflatten_dict(new | kept)


def _widened(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """With zeros, as for the one plane that the 2016 value network has and the policy lacks."""
    return np.pad(weights, [(0, new - old) for old, new in zip(weights.shape, shape, strict=True)])
