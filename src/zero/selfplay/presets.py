"""Named settings for self-play. All of them run the one loop."""

from typing import Any

from zero.run.paper_settings import PAPER_LEARNER, PAPER_NETWORK, SMALL_PAPER_NETWORK
from zero.search.config import SearchConfig
from zero.selfplay.config import TrainConfig
from zero.settings import preset_named

_CPU = TrainConfig()

_SMOKE = _CPU.replace(
    preset="smoke",
    size=5,
    minutes=5,
    checkpoint_interval=10,
    model_interval=5,
    network={"architecture": "pooled", "blocks": 2, "channels": 32},  # It compiles sooner.
    search={"simulations": 16, "root_moves": 8, "opening_moves": 4},
    learner={"learning_rate": 6e-3, "reuse": 3},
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
    selfplay={"games": 8192, "moves": 32, "komi_spread": 6},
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
    # A game of 9x9 costs a twentieth as much, and teaches a beginner no less. Each of the small
    # boards gets about 60 iterations.
    preset_schedule=("0 selfplay.sizes=9", "1.5e6 selfplay.sizes=13", "3e6 selfplay.sizes=19"),
)

# These are sized by their memory, which `make check-lowering` prints and `tpu/gpu.py` relies on.
_GPU_SMALL = _TPU_9X9.replace(
    preset="gpu-small",
    minutes=60,
    model_interval=50,
    network={"channels": 64},
    search={"simulations": 16, "root_moves": 8},
    selfplay={"games": 1024, "moves": 16},
    replay={"positions": 2_000_000},
    learner={"batch_size": 1024, "learning_rate": 6e-3, "warmup_steps": 100, "halving_steps": 5000},
)
_GPU_LARGE = _TPU_9X9.replace(
    preset="gpu-large",
    network={"blocks": 8, "channels": 96},
    selfplay={"games": 2048, "moves": 16},
    replay={"positions": 6_000_000},
    learner={"batch_size": 2048, "learning_rate": 5e-3},
)
_GPU_CLUSTER = _TPU_19X19.replace(preset="gpu-cluster")

# AlphaGo Zero as published, sized for 64 chips. docs/paper.md lists what the paper leaves open.
_PAPER_20 = _CPU.replace(
    preset="paper-20",
    size=19,
    iterations=7_500,  # 4.9 million games, if they last 200 moves
    checkpoint_interval=2,
    model_interval=50,
    rating_share=0.0001,
    network=PAPER_NETWORK,
    search=SearchConfig(
        algorithm="paper",
        simulations=1600,
        opening_moves=30,
        tempered_targets=True,
        leaf_symmetries=True,
        keep_subtree=True,
        pass_lookahead=False,
        score_weight=0,
    ),
    selfplay={"games": 4096, "moves": 32, "komi_spread": 0, "handicap_share": 0, "played_out": 1},
    resignation={"false_rate": 0.05},
    replay={"games": 500_000, "positions": 150_000_000, "fraction": 1},
    gate={"games": 400},
    learner=PAPER_LEARNER,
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
    network=SMALL_PAPER_NETWORK,
    search={"simulations": 32, "opening_moves": 8},
    selfplay={"games": 64, "moves": 16},
    replay={"games": 1000, "positions": 200_000},
    gate={"games": 50, "steps": 1000},
    learner={"batch_size": 128, "reuse": 4, "drop_steps": (10_000, 15_000)},
)

_RECIPES = _SMOKE, _CPU, _GPU_SMALL, _GPU_LARGE, _GPU_CLUSTER, _TPU_9X9, _TPU_19X19
PRESETS = {config.preset: config for config in (*_RECIPES, _PAPER_SMALL, _PAPER_20, _PAPER_40)}
DEFAULT_PRESET = _CPU.preset


def preset(name: str, /, **changes: Any) -> TrainConfig:
    """A preset with changes: `preset("cpu", minutes=20, search={"simulations": 32})`."""
    return preset_named(name, PRESETS).replace(**changes)
