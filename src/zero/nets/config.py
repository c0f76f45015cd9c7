import dataclasses

from zero.errors import ZeroError
from zero.limits import HISTORY
from zero.settings import Settings, setting

PAPER_NETWORKS = ("dual-res", "sep-res", "dual-conv", "sep-conv")
NETWORKS_OF_2016 = ("2016-policy", "2016-value", "2016-rollout", "2016-tree")
MOST_MOVES_AHEAD = 5


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkConfig(Settings):
    architecture: str = setting(
        "pooled",
        "Zero's own, one of AlphaGo Zero's four, or one of the 2016 AlphaGo's",
        choices=("pooled", *PAPER_NETWORKS, *NETWORKS_OF_2016),
    )
    blocks: int = setting(4, "blocks after the first convolution", low=0, high=200)
    channels: int = setting(32, "width of the blocks", low=4, high=2048)
    history: int = setting(3, "boards in the input, the present one included", low=1, high=HISTORY)
    batch_norm: bool = setting(False, "normalise with statistics of the whole batch")
    planes: str = setting(
        "rules", "what follows from the rules, or AlphaGo Zero's input", choices=("rules", "paper")
    )
    liberties: bool = setting(False, "add planes for chains with two and with three liberties")
    counts: bool = setting(False, "derive the score from ownership, and the value from the score")
    moves_ahead: int = setting(
        1, "that 2016-policy learns to predict", low=1, high=MOST_MOVES_AHEAD
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.planes == "paper" and (self.counts or self.liberties):
            raise ZeroError("planes is paper, so counts and liberties must be false")
        if self.counts and not self.fits_any_board:
            raise ZeroError(f"architecture is {self.architecture}, so counts must be false")
        if self.moves_ahead > 1 and self.architecture != "2016-policy":
            raise ZeroError(f"architecture is {self.architecture}, so moves_ahead must be 1")

    @property
    def fits_any_board(self) -> bool:
        return self.architecture == "pooled"

    @property
    def has_policy(self) -> bool:
        return self.architecture != "2016-value"

    @property
    def has_value(self) -> bool:
        return self.architecture not in ("2016-policy", "2016-rollout", "2016-tree")

    @property
    def can_pass(self) -> bool:
        return self.architecture not in NETWORKS_OF_2016
