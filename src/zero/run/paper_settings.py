"""AlphaGo Zero's network and learner, which its self-play and its supervised runs share."""

from zero.learn.config import LearnerConfig
from zero.nets.config import NetworkConfig

PAPER_NETWORK = NetworkConfig(
    architecture="dual-res",
    blocks=19,
    channels=256,
    planes="paper",
    history=8,
    batch_norm=True,
    liberties=False,
    counts=False,
)
SMALL_PAPER_NETWORK = PAPER_NETWORK.replace(blocks=3, channels=32)

PAPER_LEARNER = LearnerConfig(
    batch_size=2048,
    reuse=1.46,  # 700,000 steps in 4.9 million games
    optimizer="sgd",
    learning_rate=1e-2,
    halving_steps=None,
    annealed_share=0,
    drop_steps=(400_000, 600_000),
    warmup_steps=0,
    weight_decay=0,
    l2=1e-4,
    max_gradient_norm=None,
    average_decay=0,
    search_value_share=0,
    legal_only=False,
    value_loss="squared",
)
