"""The settings of a search. This module imports no JAX, so that flags can be parsed at once."""

import dataclasses

from zero.errors import ZeroError
from zero.settings import Settings, setting

ALGORITHMS = ("gumbel", "puct", "paper")
MAX_SIMULATIONS = 100_000


@dataclasses.dataclass(frozen=True, kw_only=True)
class SearchConfig(Settings):
    algorithm: str = setting(
        "gumbel",
        "the search's selection rule; paper is PUCT exactly as AlphaGo Zero describes it",
        choices=ALGORITHMS,
    )
    simulations: int = setting(16, "simulations for each move", low=1, high=MAX_SIMULATIONS)
    backend: str = setting(
        "zero", "whether to search with Zero's own tree or stock mctx", choices=("zero", "mctx")
    )
    leaves: int = setting(
        1, "leaves of each game that one network call evaluates (backend zero)", low=1, high=1024
    )
    opening_moves: int = setting(
        8, "how many of a game's first moves are sampled from the search's policy", low=0
    )
    temperature: float = setting(
        1.0, "the temperature at which opening moves are sampled", low=0.01, high=100
    )
    prior_temperature: float = setting(
        1.0, "divides the network's logits; above 1, a policy keeps doubting", low=0.1, high=10
    )
    tempered_targets: bool = setting(
        False,
        "train on the distribution that each move was sampled from, one-hot after the opening",
    )
    leaf_symmetries: bool = setting(False, "evaluate each leaf under a random symmetry")
    keep_subtree: bool = setting(
        False, "in self-play, reuse the subtree of the played move in the next search"
    )
    pass_lookahead: bool = setting(True, "count a position as won if passing would win it")
    score_weight: float = setting(
        0.15, "the utility of a lead of as many points as the board is wide; a win is 1", low=0
    )
    root_moves: int = setting(8, "moves that Gumbel search samples at the root", low=1, high=362)
    value_scale: float = setting(1.0, "Gumbel search's weight of values against logits", low=0)
    rescale_values: bool = setting(
        False, "in Gumbel search, rescale each node's values to [0, 1], as mctx does"
    )
    c_puct: float = setting(1.5, "PUCT's weight of the prior against values in [-1, 1]", low=0.01)
    unvisited_penalty: float = setting(
        0.2, "in PUCT, how far below its parent's value an unvisited move may start", low=0
    )
    noise_fraction: float = setting(
        0.25, "in PUCT, the share of Dirichlet noise in the root's prior", low=0, high=1
    )
    noise_concentration: float = setting(
        10.83, "in PUCT, the Dirichlet's alpha summed over the legal moves (0.03 x 361)", low=0.01
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backend == "mctx" and self.leaves > 1:
            raise ZeroError(f"leaves is {self.leaves}, but above 1 it needs the backend zero")
        if self.backend == "mctx" and (self.keep_subtree or self.algorithm == "paper"):
            raise ZeroError("backend is mctx, which has neither keep_subtree nor the paper's PUCT")

    @property
    def is_plain(self) -> bool:
        """Whether Zero's own tree starts afresh at each move and adds one node a step."""
        return self.backend == "zero" and self.leaves == 1 and not self.keep_subtree


# The engine's search, which has one game and a large budget.
DEEP_SEARCH = SearchConfig(algorithm="puct", leaves=16, opening_moves=0)
