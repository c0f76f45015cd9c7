"""Named configs. All are the one loop; they differ in scale."""

from typing import Any

from zero.errors import ZeroError
from zero.search.config import SCORE_WEIGHT
from zero.train.config import TrainConfig

_CPU = TrainConfig().replace(
    preset="cpu",
    minutes=60,
    checkpoint_interval=20,
    model_interval=40,
    rating_share=0.05,
    network={"liberties": True, "counts": True},
    search={"score_weight": SCORE_WEIGHT},
    selfplay={
        "games": 64,
        "moves": 16,
        "komi_spread": 2,
        "handicap_share": 0.03,
        "played_out": 0.25,
    },
    learner={
        "batch_size": 128,
        "reuse": 3,
        "optimizer": "muon",
        "learning_rate": 6e-3,
        "halving_steps": 2000,
    },
)

_SMOKE = _CPU.replace(
    preset="smoke",
    size=5,
    minutes=5,
    checkpoint_interval=10,
    model_interval=5,
    network={"blocks": 2},
    search={"opening_moves": 4},
    selfplay={"moves": 32},
    replay={"positions": 100_000},
)

# Sized for 8 chips: 128 channels, and multiples of 128 games a chip, fill the matrix unit.
# The simulations are the Gumbel paper's for Go. What counting liberties costs a TPU is unknown.
_TPU_9X9 = _CPU.replace(
    preset="tpu-9x9",
    minutes=4 * 60,
    checkpoint_interval=25,
    model_interval=100,
    network={"blocks": 6, "channels": 128, "liberties": False},
    search={"simulations": 32, "root_moves": 16},
    selfplay={"games": 8192, "moves": 32},
    replay={"positions": 10_000_000},
    learner={
        "batch_size": 4096,
        "learning_rate": 3e-3,
        "warmup_steps": 500,
        "halving_steps": 20_000,
    },
)

_TPU_19X19 = _TPU_9X9.replace(
    preset="tpu-19x19",
    size=19,
    minutes=48 * 60,
    checkpoint_interval=10,
    network={"blocks": 10},
    search={"opening_moves": 30},
    selfplay={"games": 4096, "moves": 64},
)

PRESETS = {config.preset: config for config in (_SMOKE, _CPU, _TPU_9X9, _TPU_19X19)}
DEFAULT_PRESET = _CPU.preset


def preset(name: str, /, **changes: Any) -> TrainConfig:
    """A preset with changes: `preset("cpu", minutes=20, search={"simulations": 32})`."""
    if name not in PRESETS:
        raise ZeroError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name].replace(**changes)
