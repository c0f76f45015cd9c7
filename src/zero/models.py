"""Reads any model that Zero can play."""

import os

import flax.linen as nn

from zero.alphago.system import AlphaGo
from zero.nets.model import Model, from_stored, read_stored


def load_model(path: str | os.PathLike[str], *, network: nn.Module | None = None) -> Model:
    """Reads a model file, a run directory's latest model, or "default", the one that ships.

    A model trained with a Flax module of your own needs that module again, as `network`.
    """
    header, variables = read_stored(path)
    if "parts" in header:
        return AlphaGo.from_stored(path, header, variables)
    return from_stored(path, header, variables, network)
