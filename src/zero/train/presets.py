"""Named configs. All are the one loop; they differ in scale."""

import os
from typing import Any, TypeVar

from zero.errors import ZeroError
from zero.runtime import paths
from zero.search.config import SCORE_WEIGHT
from zero.supervised.data.stored import read_summary
from zero.train.config import RunConfig, SupervisedConfig, TrainConfig

Config = TypeVar("Config", bound=RunConfig)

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

# AlphaGo Zero as published, sized for 64 chips. docs/paper.md lists what the paper leaves open.
_PAPER_20 = TrainConfig().replace(
    preset="paper-20",
    size=19,
    iterations=7_500,  # 4.9 million games, if they last 200 moves
    checkpoint_interval=2,
    model_interval=50,
    rating_share=0.0001,
    network={
        "architecture": "dual-res",
        "blocks": 19,
        "channels": 256,
        "planes": "paper",
        "history": 8,
        "batch_norm": True,
    },
    search={
        "algorithm": "paper",
        "simulations": 1600,
        "opening_moves": 30,
        "tempered_targets": True,
        "leaf_symmetries": True,
        "keep_subtree": True,
        "pass_lookahead": False,
    },
    selfplay={"games": 4096, "moves": 32},
    resignation={"false_rate": 0.05},
    replay={"games": 500_000, "positions": 150_000_000, "fraction": 1},
    gate={"games": 400},
    learner={
        "batch_size": 2048,
        "reuse": 1.46,  # 700,000 steps in those games
        "optimizer": "sgd",
        "learning_rate": 1e-2,
        "drop_steps": (400_000, 600_000),
        "warmup_steps": 0,
        "weight_decay": 0,
        "l2": 1e-4,
        "max_gradient_norm": None,
        "average_decay": 0,
        "search_value_share": 0,
        "legal_only": False,
        "value_loss": "squared",
    },
)

_PAPER_40 = _PAPER_20.replace(
    preset="paper-40",
    iterations=44_250,  # 29 million games
    network={"blocks": 39},
    learner={"reuse": 1.09},  # 3.1 million steps
)

_PAPER_SMALL = _PAPER_20.replace(
    preset="paper-small",
    size=9,
    iterations=550,  # a fortieth of the paper's steps
    checkpoint_interval=20,
    model_interval=10,
    rating_share=0.05,
    network={"blocks": 3, "channels": 32},
    search={"simulations": 32, "opening_moves": 8},
    selfplay={"games": 64, "moves": 16},
    replay={"games": 1000, "positions": 200_000},
    gate={"games": 50, "steps": 1000},
    learner={"batch_size": 128, "reuse": 4, "drop_steps": (10_000, 15_000)},
)

_SUPERVISED_CPU = SupervisedConfig().replace(
    preset="cpu",
    minutes=60,
    steps=200,
    network={"liberties": True},
    learner=_CPU.learner.replace(value_weight=0.25),
)

_SUPERVISED_PAPER = SupervisedConfig().replace(
    preset="paper-20",
    iterations=8000,
    model_interval=200,
    per_game=2,
    network=_PAPER_20.network,
    learner=_PAPER_20.learner.replace(
        learning_rate=0.1, drop_steps=(200_000, 400_000, 600_000, 700_000), value_weight=0.01
    ),
)

_SUPERVISED_SMALL = _SUPERVISED_PAPER.replace(
    preset="paper-small",
    iterations=160,
    model_interval=10,
    per_game=8,
    network=_PAPER_SMALL.network,
    learner={"batch_size": 128, "drop_steps": (4000, 8000, 12_000, 14_000)},
)

PRESETS = {
    config.preset: config
    for config in (_SMOKE, _CPU, _TPU_9X9, _TPU_19X19, _PAPER_SMALL, _PAPER_20, _PAPER_40)
}
SUPERVISED_PRESETS = {
    config.preset: config for config in (_SUPERVISED_CPU, _SUPERVISED_SMALL, _SUPERVISED_PAPER)
}
DEFAULT_PRESET = _CPU.preset


def preset(name: str, /, **changes: Any) -> TrainConfig:
    """A preset with changes: `preset("cpu", minutes=20, search={"simulations": 32})`."""
    return _named(name, PRESETS).replace(**changes)


def supervised_preset(
    name: str, data: str | os.PathLike[str], /, **changes: Any
) -> SupervisedConfig:
    """The same for learning from a data set. The size is by default that of most of its games."""
    config, sizes = _named(name, SUPERVISED_PRESETS), read_summary(data).sizes
    size = max(sizes, key=lambda size: sizes[size].games)
    return config.replace(data=str(paths.local(data).absolute()), size=size).replace(**changes)


def _named(name: str, presets: dict[str, Config]) -> Config:
    if name not in presets:
        raise ZeroError(f"there is no preset {name!r}; choose from {', '.join(presets)}")
    return presets[name]
