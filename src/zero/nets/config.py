"""The settings that choose a network's shape and its input."""

import dataclasses

from zero.errors import ZeroError
from zero.limits import HISTORY
from zero.settings import Settings, setting

OWN_NETWORKS = ("nested", "pooled")
PAPER_NETWORKS = ("dual-res", "sep-res", "dual-conv", "sep-conv")
MOST_MOVES_AHEAD = 5


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkConfig(Settings):
    architecture: str = setting(
        "nested",
        f"Zero's own are nested and pooled; AlphaGo Zero's are {', '.join(PAPER_NETWORKS)}",
    )
    blocks: int = setting(4, "residual blocks after the first convolution", low=0, high=200)
    channels: int = setting(32, "filters in each convolution", low=4, high=2048)
    history: int = setting(3, "boards in the input, the present one included", low=1, high=HISTORY)
    batch_norm: bool = setting(False, "normalise each layer with statistics of the whole batch")
    planes: str = setting(
        "rules",
        "the input: stones with what the rules say of them, or AlphaGo Zero's stones alone",
        choices=("rules", "paper"),
    )
    liberties: bool = setting(True, "add planes for chains with two and with three liberties")
    counts: bool = setting(True, "derive the score from ownership, and the value from the score")
    moves_ahead: int = setting(
        1, "moves to predict, if the architecture can predict several", low=1, high=MOST_MOVES_AHEAD
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.planes == "paper" and (self.counts or self.liberties):
            raise ZeroError("planes is paper, so counts and liberties must be false")
        if self.counts and self.architecture not in OWN_NETWORKS:
            raise ZeroError(f"architecture is {self.architecture}, so counts must be false")
