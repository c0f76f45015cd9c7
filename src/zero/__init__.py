"""AlphaGo Zero for Go, in JAX.

The names below and those of `zero.go` are the public interface (docs/library.md). Every other
module is private and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zero.alphago.config import alphago_preset
    from zero.alphago.pipeline import train_alphago
    from zero.contests import play_match, rate_arms, rate_players, search_positions
    from zero.datasets import make_dataset, measure_predictions, read_batches
    from zero.errors import ZeroError
    from zero.models import load_model
    from zero.nets.architectures import default_planes
    from zero.nets.head import Example, Head
    from zero.nets.model import Model
    from zero.nets.network import Network
    from zero.nets.prediction import Prediction
    from zero.selfplay.presets import preset
    from zero.supervised.task import supervised_preset
    from zero.training import train_model

__all__ = [
    "Example",
    "Head",
    "Model",
    "Network",
    "Prediction",
    "ZeroError",
    "alphago_preset",
    "default_planes",
    "load_model",
    "make_dataset",
    "measure_predictions",
    "play_match",
    "preset",
    "rate_arms",
    "rate_players",
    "read_batches",
    "search_positions",
    "supervised_preset",
    "train_alphago",
    "train_model",
]

# Each is imported on first use, so that `zero.go` alone doesn't load Orbax, optax and mctx.
_MODULES = {
    "Example": "nets.head",
    "Head": "nets.head",
    "Model": "nets.model",
    "Network": "nets.network",
    "Prediction": "nets.prediction",
    "ZeroError": "errors",
    "alphago_preset": "alphago.config",
    "default_planes": "nets.architectures",
    "load_model": "models",
    "make_dataset": "datasets",
    "measure_predictions": "datasets",
    "play_match": "contests",
    "preset": "selfplay.presets",
    "rate_arms": "contests",
    "rate_players": "contests",
    "read_batches": "datasets",
    "search_positions": "contests",
    "supervised_preset": "supervised.task",
    "train_alphago": "alphago.pipeline",
    "train_model": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zero' has no attribute {name!r}")
    return getattr(importlib.import_module(f"zero.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
