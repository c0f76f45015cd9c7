"""AlphaGo Zero for Go, in JAX.

The names below and those of `zero.go` are the public interface (docs/library.md). Every other
module is private and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zero.alphago.config import alphago_preset
    from zero.alphago.pipeline import train_alphago
    from zero.errors import ZeroError
    from zero.models import load_model
    from zero.nets.model import Model
    from zero.nets.prediction import Prediction
    from zero.players import play_match, rate_players, search_positions
    from zero.supervised.data.importing import make_dataset
    from zero.train.held_out import measure_predictions
    from zero.train.loop import train_model
    from zero.train.presets import preset, supervised_preset

__all__ = [
    "Model",
    "Prediction",
    "ZeroError",
    "alphago_preset",
    "load_model",
    "make_dataset",
    "measure_predictions",
    "play_match",
    "preset",
    "rate_players",
    "search_positions",
    "supervised_preset",
    "train_alphago",
    "train_model",
]

# Imported on first use, so that `zero.go` alone doesn't load Orbax, optax and mctx.
_MODULES = {
    "Model": "nets.model",
    "Prediction": "nets.prediction",
    "ZeroError": "errors",
    "alphago_preset": "alphago.config",
    "load_model": "models",
    "make_dataset": "supervised.data.importing",
    "measure_predictions": "train.held_out",
    "play_match": "players",
    "preset": "train.presets",
    "rate_players": "players",
    "search_positions": "players",
    "supervised_preset": "train.presets",
    "train_alphago": "alphago.pipeline",
    "train_model": "train.loop",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zero' has no attribute {name!r}")
    return getattr(importlib.import_module(f"zero.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
