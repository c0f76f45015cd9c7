"""Quick engines, which share one copy of the shipped model."""

import functools

import zero
from zero.engine.engine import Engine, EngineConfig
from zero.engine.session import Session


@functools.cache
def _predictor():
    model = zero.load_model("default")
    return model.network.predictor(model.variables)


def engine(**settings):
    config = EngineConfig(**{"simulations": 48, "seed": 0} | settings)
    return Engine(Session(_predictor(), nodes=1024), config)
