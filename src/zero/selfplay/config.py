"""The settings of a self-play run. Each is a flag of `zero train`; the defaults are the recipe."""

import dataclasses
import math

from zero.learn.config import SEARCH_VALUE_DECAY, LearnerConfig
from zero.limits import MAX_SIZE, MIN_SIZE
from zero.nets.config import NetworkConfig
from zero.run.config import RunConfig
from zero.search.config import SearchConfig
from zero.settings import Settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlayConfig(Settings):
    games: int = setting(64, "games played at once, over all devices", low=1)
    moves: int = setting(16, "moves that each game advances in a round", low=1)
    sizes: tuple[int, ...] = setting(
        (),
        "the board of each round in an iteration, as in 9,9,19; by default the run's size alone",
        low=MIN_SIZE,
        high=MAX_SIZE,
    )
    komi_spread: float = setting(
        2.0, "mean distance of a game's komi from the run's", low=0, high=361
    )
    handicap_share: float = setting(0.03, "share of the games with a handicap", low=0, high=1)
    played_out: float = setting(
        0.25, "share of the games at once that go on after their outcome is clear", low=0, high=1
    )
    settled: float = setting(
        0.8, "mean certainty of ownership from which a decided game may end", low=0.01, high=1
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ResignationConfig(Settings):
    false_rate: float = setting(
        0.0, "largest share of resignations that may be mistakes; 0 never resigns", low=0, high=1
    )
    never: float = setting(
        0.1, "share of the games that never resign, and so measure the mistakes", low=0.01, high=1
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReplayConfig(Settings):
    positions: int = setting(500_000, "most positions in the window, over all devices", low=1)
    games: int | None = setting(None, "most games in the window, over all devices", low=1)
    fraction: float = setting(
        0.25, "the window grows to hold this latest share of the run's positions", low=0, high=1
    )
    search_value_decay: float = setting(
        SEARCH_VALUE_DECAY, "the decay per move in the mean of later search values", low=0, high=1
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class GateConfig(Settings):
    games: int = setting(0, "games that a network plays against the best; 0 has no gate", low=0)
    score: float = setting(0.55, "the score above which it becomes the best", low=0, high=1)
    steps: int = setting(1000, "learner steps between two such matches", low=1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig(RunConfig):
    command = "train"
    adjustable = (*RunConfig.adjustable, "rating_share")
    staged = (
        *RunConfig.staged,
        "search",
        "replay",
        "selfplay.sizes",
        "selfplay.komi_spread",
        "selfplay.handicap_share",
        "selfplay.played_out",
        "selfplay.settled",
    )

    rating_share: float = setting(
        0.05, "evaluations spent on rating the kept models, per one in self-play", low=0, high=1
    )
    # On a small budget, strength follows the number of games, so all three of these are frugal.
    network: NetworkConfig = dataclasses.field(default=NetworkConfig(channels=24))
    learner: LearnerConfig = dataclasses.field(default=LearnerConfig(learning_rate=0.012, reuse=2))
    search: SearchConfig = dataclasses.field(default=SearchConfig(simulations=12, root_moves=6))
    selfplay: SelfPlayConfig = dataclasses.field(default_factory=SelfPlayConfig)
    resignation: ResignationConfig = dataclasses.field(default_factory=ResignationConfig)
    replay: ReplayConfig = dataclasses.field(default_factory=ReplayConfig)
    gate: GateConfig = dataclasses.field(default_factory=GateConfig)

    @property
    def games_at_once(self) -> int:
        return self.selfplay.games

    @property
    def round_sizes(self) -> tuple[int, ...]:
        return self.selfplay.sizes or (self.size,)

    def on_board(self, size: int) -> "TrainConfig":
        """The settings of the games on one board size.

        A larger board has fewer games at once, so that a round costs about the same on any. The
        ratio is a power of two, which the devices still divide. Its window shrinks likewise. A
        smaller board's doesn't grow, which could pass the words that a device can index.
        """
        area = (size / self.size) ** 2
        fewer = 2.0 ** round(math.log2(area))
        return self.replace(
            size=size,
            search={"opening_moves": round(self.search.opening_moves * area)},
            selfplay={"games": math.ceil(self.selfplay.games / fewer)},
            replay={"positions": math.ceil(self.replay.positions / max(fewer, 1))},
        )
