import dataclasses

from zero.errors import ZeroError
from zero.go.position import HISTORY
from zero.settings import Settings, setting

PAPER_NETWORKS = ("dual-res", "sep-res", "dual-conv", "sep-conv")


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkConfig(Settings):
    architecture: str = setting(
        "pooled", "Zero's own, or one of AlphaGo Zero's four", choices=("pooled", *PAPER_NETWORKS)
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

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.planes == "paper" and (self.counts or self.liberties):
            raise ZeroError("planes is paper, so counts and liberties must be false")
        if self.counts and not self.fits_any_board:
            raise ZeroError(f"architecture is {self.architecture}, so counts must be false")

    @property
    def fits_any_board(self) -> bool:
        return self.architecture not in PAPER_NETWORKS
