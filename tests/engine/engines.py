"""Quick engines. They share the shipped model, and their compiled programs with `zero gtp`."""

import functools

import zero
from zero.engine.config import EngineConfig
from zero.players import engine_of

_model = functools.cache(zero.load_model)


def engine(**settings):
    return engine_of(_model("default"), EngineConfig(**{"simulations": 48, "seed": 0} | settings))
