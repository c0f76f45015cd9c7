"""The settings of the 2016 AlphaGo's search."""

import dataclasses

from zero.settings import Settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class MixConfig(Settings):
    """The defaults are the paper's. A model file stores these fields, in this order."""

    rollout_share: float = setting(
        0.5, "lambda, the weight of the rollouts against the value network", low=0, high=1
    )
    c_puct: float = setting(5.0, "the weight of the prior against values in [-1, 1]", low=0.01)
    expansion_threshold: int = setting(40, "a leaf becomes a node after this many visits", low=0)
    virtual_loss: int = setting(
        3, "a simulation under way counts as this many lost rollouts", low=1, high=100
    )
    prior: str = setting(
        "policy",
        "the stage whose policy gives the search its prior",
        choices=("policy", "reinforce", "tree"),
    )
    prior_temperature: float = setting(
        0.67, "beta, the softmax temperature of a policy network's prior", low=0.01, high=100
    )
    top_moves: int | None = setting(
        None, "search at most this many of each node's likeliest moves", low=1
    )
    top_mass: float = setting(
        1.0, "search only the likeliest moves that cover this share of the prior", low=0.01, high=1
    )
    replies: bool = setting(False, "let rollouts reuse the likeliest replies found in the tree")
    leaves: int = setting(16, "leaves of each game that are evaluated at once", low=1, high=1024)
