import dataclasses

from zero.errors import ZeroError
from zero.settings import Settings, setting

ALGORITHMS = ("gumbel", "puct", "paper")
MAX_SIMULATIONS = 100_000
SCORE_WEIGHT = 0.15  # in the presets, in matches and in the engine


@dataclasses.dataclass(frozen=True, kw_only=True)
class SearchConfig(Settings):
    algorithm: str = setting(
        "gumbel", "how a search picks its moves; paper is PUCT to the letter", choices=ALGORITHMS
    )
    simulations: int = setting(16, "simulations a move", low=1, high=MAX_SIMULATIONS)
    backend: str = setting("zero", "Zero's own tree, or stock mctx", choices=("zero", "mctx"))
    leaves: int = setting(1, "Zero's tree: simulations of a game in each step", low=1, high=1024)
    opening_moves: int = setting(8, "first moves of a game, drawn from the search's policy", low=0)
    temperature: float = setting(1.0, "of that draw", low=0.01, high=100)
    tempered_targets: bool = setting(
        False, "train on the odds that a move was drawn by: one-hot after the opening"
    )
    leaf_symmetries: bool = setting(False, "evaluate each leaf under a random symmetry")
    keep_subtree: bool = setting(False, "self-play: go on with the tree beneath the move played")
    pass_lookahead: bool = setting(True, "count a position as won where passing would win it")
    score_weight: float = setting(
        0.0, "what a lead of as many points as the board is wide adds to a win's 1", low=0
    )
    root_moves: int = setting(8, "Gumbel: moves considered at the root", low=1, high=362)
    value_scale: float = setting(1.0, "Gumbel: weight of values against logits", low=0)
    rescale_values: bool = setting(False, "Gumbel: stretch a node's values to [0, 1], as mctx does")
    c_puct: float = setting(1.5, "PUCT: weight of the prior against values in [-1, 1]", low=0.01)
    unvisited_penalty: float = setting(
        0.2, "PUCT: how far below its parent's value an unvisited move may start", low=0
    )
    noise_fraction: float = setting(0.25, "PUCT: share of noise in the root's prior", low=0, high=1)
    noise_concentration: float = setting(
        10.83, "PUCT: Dirichlet alpha, summed over legal moves (0.03 x 361)", low=0.01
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


@dataclasses.dataclass(frozen=True, kw_only=True)
class MixConfig(Settings):
    """The 2016 AlphaGo's search. The defaults are the paper's."""

    rollout_share: float = setting(0.5, "lambda: of rollouts, against the value", low=0, high=1)
    c_puct: float = setting(5.0, "weight of the prior against values in [-1, 1]", low=0.01)
    expansion_threshold: int = setting(40, "visits beyond which a leaf becomes a node", low=0)
    virtual_loss: int = setting(3, "lost rollouts that one under way counts as", low=1, high=100)
    prior: str = setting(
        "policy", "the stage that gives it", choices=("policy", "reinforce", "tree")
    )
    prior_temperature: float = setting(0.67, "beta, of a network's prior", low=0.01, high=100)
    top_moves: int | None = setting(None, "the most moves that a node searches", low=1)
    top_mass: float = setting(1.0, "the share of the prior that those cover", low=0.01, high=1)
    replies: bool = setting(False, "rollouts borrow the tree's likeliest replies")
    leaves: int = setting(16, "simulations of a game in each step", low=1, high=1024)


@dataclasses.dataclass(frozen=True, kw_only=True)
class MixedSearchConfig(SearchConfig):
    """Its evaluator is a `mixed.Judges`, and `algorithm` doesn't apply."""

    mix: MixConfig = dataclasses.field(default_factory=MixConfig)

    @property
    def is_plain(self) -> bool:
        return False


# For one game and a large budget, as an engine searches.
DEEP_SEARCH = SearchConfig(algorithm="puct", leaves=16, opening_moves=0, score_weight=SCORE_WEIGHT)
