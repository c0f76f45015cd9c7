"""The settings of the loss and the optimiser."""

import dataclasses

from zero.settings import Settings, setting

SEARCH_VALUE_DECAY = 0.9  # per move, in a position's mean of later search values


@dataclasses.dataclass(frozen=True, kw_only=True)
class LearnerConfig(Settings):
    batch_size: int = setting(128, "positions in a step, over all devices", low=1)
    reuse: float = setting(3.0, "positions drawn for each position played", low=0.01, high=1000)
    symmetries: bool = setting(True, "show each position under a random symmetry")
    optimizer: str = setting("muon", "the update rule", choices=("adamw", "muon", "sgd"))
    learning_rate: float = setting(6e-3, "the step size", low=0)
    halving_steps: int | None = setting(2000, "steps until the step size has halved", low=1)
    annealed_share: float = setting(
        0.2,
        "last share of the minutes or teraflops, in which the step size falls to 0",
        low=0,
        high=1,
    )
    drop_steps: tuple[int, ...] = setting((), "steps at which the step size drops", low=1)
    drop_factor: float = setting(0.1, "what each drop multiplies the step size by", low=0, high=1)
    momentum: float = setting(0.9, "the momentum of sgd", low=0, high=1)
    warmup_steps: int = setting(50, "steps over which the step size rises at first", low=0)
    weight_decay: float = setting(0.01, "the kernels' decay, per unit of step size", low=0)
    l2: float = setting(0.0, "c, in the loss's term c ||theta||^2", low=0)
    max_gradient_norm: float | None = setting(5.0, "longer gradients are cut to this", low=1e-6)
    average_decay: float = setting(
        0.99, "the decay per step of the moving average of weights, which plays", low=0, high=1
    )
    search_value_share: float = setting(
        0.5, "share of later search values in the value target, beside the result", low=0, high=1
    )
    legal_only: bool = setting(True, "leave illegal moves out of the policy's loss")
    value_loss: str = setting(
        "log", "log is cross-entropy, and squared is (z - v)^2", choices=("log", "squared")
    )
    value_weight: float = setting(1.0, "weight of the value loss, where the policy's is 1", low=0)
    ownership_weight: float = setting(1.5, "weight of the ownership loss", low=0)
    score_weight: float = setting(0.1, "weight of the score loss", low=0)
