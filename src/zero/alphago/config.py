"""The pipeline's settings and presets, and the run that each stage makes of them."""

import dataclasses
import os
from typing import Any

from zero.alphago.search_config import MixConfig
from zero.errors import ZeroError
from zero.learn.config import LearnerConfig
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.nets.config import MOST_MOVES_AHEAD, NetworkConfig
from zero.run.config import Command, RunConfig
from zero.settings import Settings, preset_named, setting
from zero.supervised.config import SupervisedConfig

# Each stage, and those whose results it reads.
STAGES = {
    "games": (),
    "policy": ("games",),
    "rollout": ("games",),
    "tree": ("games",),
    "reinforce": ("policy",),
    "positions": ("reinforce",),
    "value": ("positions",),
}
_STEPS = 100  # in an iteration of a supervised stage
_MOST_HALVINGS = 30


@dataclasses.dataclass(frozen=True, kw_only=True)
class Training(Settings):
    iterations: int = setting(100, f"iterations, of {_STEPS} steps each", low=1)
    batch_size: int = setting(128, "positions in a step, over all devices", low=1)
    optimizer: str = setting(
        "muon", "the update rule; sgd has no momentum", choices=("adamw", "muon", "sgd")
    )
    learning_rate: float = setting(4e-3, "the step size", low=0)
    halved_every: int | None = setting(None, "steps between halvings of the step size", low=1)

    def learner(self, **changes: Any) -> LearnerConfig:
        every = self.halved_every
        halvings = range(every, min(_MOST_HALVINGS * every, 2**31), every) if every else ()
        config = LearnerConfig(
            batch_size=self.batch_size,
            reuse=4,  # Only self-play reads it, but stored stages must match.
            optimizer=self.optimizer,
            learning_rate=self.learning_rate,
            halving_steps=None,
            drop_steps=tuple(halvings),
            drop_factor=0.5,
            momentum=0,
            legal_only=False,
            value_loss="squared",
            value_weight=0,
        )
        if self.optimizer == "sgd":  # As in the paper, with nothing added.
            plain = {"warmup_steps": 0, "weight_decay": 0, "average_decay": 0}
            config = config.replace(max_gradient_norm=None, **plain)
        return config.replace(**changes)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PolicyTraining(Training):
    moves_ahead: int = setting(
        1, "moves that it learns to predict; DarkForest predicted 3", low=1, high=MOST_MOVES_AHEAD
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reinforcing(Training):
    iterations: int = setting(100, "iterations, of one step each", low=1)
    games: int = setting(32, "games in an iteration, over all devices", low=2)
    pool_interval: int = setting(50, "iterations between the networks that join the pool", low=1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ValueTraining(Training):
    from_policy: bool = setting(False, "start the layers as the supervised policy's")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ValueGamesConfig(Settings):
    count: int = setting(
        30_000, "games to play; one that ends before its random move is lost", low=1
    )
    at_once: int = setting(128, "games played at once; those on one device share their U", low=1)
    latest: int = setting(70, "the greatest U, which is the number of the random move", low=1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReinforceConfig(RunConfig):
    """The run of the `reinforce` stage. Its pool is the models of every `model_interval`."""

    command = "alphago reinforce"

    games: int = setting(128, "games in an iteration, which is one step", low=2)


@dataclasses.dataclass(frozen=True, kw_only=True)
class AlphaGoConfig(Command):
    command = "alphago"

    preset: str = setting("cpu", "the preset that this config started from")
    size: int = setting(9, "the board's width", low=MIN_SIZE, high=MAX_SIZE)
    komi: float = setting(7.5, "the komi that the value network learns", low=-361, high=361)
    seed: int = setting(0, "the source of every random choice", low=0)
    layers: int = setting(13, "layers of the policy network, its output included", low=2, high=200)
    channels: int = setting(192, "filters in each of the networks' convolutions", low=4, high=2048)
    policy: PolicyTraining = dataclasses.field(default_factory=PolicyTraining)
    rollout: Training = dataclasses.field(default_factory=Training)
    tree: Training = dataclasses.field(default_factory=Training)
    reinforce: Reinforcing = dataclasses.field(default_factory=Reinforcing)
    positions: ValueGamesConfig = dataclasses.field(default_factory=ValueGamesConfig)
    value: ValueTraining = dataclasses.field(default_factory=ValueTraining)
    search: MixConfig = dataclasses.field(default_factory=MixConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        games, batch = self.reinforce.games, self.reinforce.batch_size
        if games % 2 or batch % games:
            raise ZeroError(
                f"reinforce.games is {games}; it must be even, and divide the batch's {batch}"
            )

    def network(self, stage: str) -> NetworkConfig:
        config = NetworkConfig(liberties=False, counts=False)
        if stage in ("rollout", "tree"):
            return config.replace(architecture=f"2016-{stage}")
        config = config.replace(channels=self.channels, blocks=self.layers - 2)
        if stage == "value":
            return config.replace(architecture="2016-value")
        return config.replace(architecture="2016-policy", moves_ahead=self.policy.moves_ahead)

    def _run(self, stage: str) -> dict[str, Any]:
        iterations = getattr(self, stage).iterations
        shared = {name: getattr(self, name) for name in ("preset", "size", "komi", "seed")}
        limits = {"iterations": iterations, "minutes": None, "checkpoint_interval": 10}
        return shared | limits | {"network": self.network(stage)}

    def supervised(self, stage: str, data: os.PathLike[str] | str) -> SupervisedConfig:
        config = SupervisedConfig(
            **self._run(stage),
            data=os.fspath(data),
            steps=_STEPS,
            model_interval=max(10, getattr(self, stage).iterations // 10),
            learner=getattr(self, stage).learner(),
        )
        if stage in ("rollout", "tree"):
            # A pattern leaves out its centre, so it can't learn that an occupied point is no move.
            return config.replace(per_game=32, learner={"weight_decay": 0, "legal_only": True})
        if stage == "value":
            return config.replace(one_per_game=True, per_game=1, learner={"value_weight": 1})
        return config

    def reinforcing(self) -> ReinforceConfig:
        changes = {"legal_only": True, "symmetries": False, "weight_decay": 0, "average_decay": 0}
        return ReinforceConfig(
            **self._run("reinforce"),
            games=self.reinforce.games,
            model_interval=self.reinforce.pool_interval,
            learner=self.reinforce.learner(max_gradient_norm=None, warmup_steps=0, **changes),
        )


_PATTERNS = {"iterations": 20, "batch_size": 512, "optimizer": "adamw", "learning_rate": 0.05}

_CPU = AlphaGoConfig().replace(
    preset="cpu",
    channels=32,
    policy={"iterations": 70, "halved_every": 1750},
    rollout=_PATTERNS | {"halved_every": 500},
    tree=_PATTERNS | {"halved_every": 500},
    reinforce={"iterations": 150, "games": 64, "batch_size": 1024, "learning_rate": 3e-4},
    positions={"count": 30_000},
    value={"iterations": 15, "learning_rate": 1e-3, "halved_every": 500, "from_policy": True},
    search={"expansion_threshold": 4},
)

_SMOKE = _CPU.replace(
    preset="smoke",
    layers=4,
    channels=16,
    policy={"iterations": 5},
    rollout={"iterations": 2},
    tree={"iterations": 1},
    reinforce={"iterations": 6, "pool_interval": 3},
    positions={"count": 1024},
    value={"iterations": 1},
)

# For 8 chips. The paper's batches of 16 and 32 become 512, with as many positions in all and
# the step size scaled to match. It gives no step size for REINFORCE, and none for the patterns.
_PAPER_SGD = {"batch_size": 512, "optimizer": "sgd"}
_PAPER_PATTERNS = _PATTERNS | {"iterations": 160, "batch_size": 2048, "halved_every": 4000}
_PAPER = AlphaGoConfig().replace(
    preset="paper",
    size=19,
    policy=_PAPER_SGD | {"iterations": 106_250, "learning_rate": 0.096, "halved_every": 2_500_000},
    rollout=_PAPER_PATTERNS,
    tree=_PAPER_PATTERNS,
    reinforce={
        "iterations": 10_000,
        "games": 128,
        "pool_interval": 500,
        "batch_size": 16_384,
        "optimizer": "sgd",
        "learning_rate": 1e-4,
    },
    positions={"count": 30_000_000, "at_once": 2048, "latest": 450},
    value=_PAPER_SGD | {"iterations": 31_250, "learning_rate": 0.048, "halved_every": 5_000_000},
)

PRESETS = {config.preset: config for config in (_SMOKE, _CPU, _PAPER)}
DEFAULT_PRESET = _CPU.preset


def alphago_preset(name: str, /, **changes: Any) -> AlphaGoConfig:
    """A preset of the 2016 pipeline with changes: `alphago_preset("cpu", channels=64)`."""
    return preset_named(name, PRESETS).replace(**changes)
