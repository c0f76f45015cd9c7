"""`init_from`: a run that begins with another model's weights."""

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
    """Blocks that the model lacks stay fresh. They begin as the identity, so it plays the same."""
    old, new = (traverse_util.flatten_dict(each) for each in (model.variables, fresh))
    return traverse_util.unflatten_dict(new | old)
