import dataclasses

from zero.settings import Settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlayConfig(Settings):
    games: int = setting(128, "games played at once, over all devices", low=1)
    moves: int = setting(32, "moves that each game advances in a round", low=1)
    komi_spread: float = setting(
        0.0, "mean distance of a game's komi from the run's", low=0, high=361
    )
    handicap_share: float = setting(0.0, "of the games", low=0, high=1)
    played_out: float = setting(
        1.0, "share of the games at once that go on after their outcome is clear", low=0, high=1
    )
    settled: float = setting(
        0.8, "mean certainty of ownership from which a decided game may end", low=0.01, high=1
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ResignationConfig(Settings):
    false_rate: float = setting(
        0.0, "most of the resignations that may throw away a game; 0 never resigns", low=0, high=1
    )
    never: float = setting(
        0.1, "share of the games that never resign, and so measure that", low=0.01, high=1
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReplayConfig(Settings):
    positions: int = setting(500_000, "most positions in the window, over all devices", low=1)
    games: int | None = setting(None, "most games in the window, over all devices", low=1)
    fraction: float = setting(
        0.25, "latest share of the run's positions that the window grows to", low=0, high=1
    )
    search_value_decay: float = setting(
        0.9, "per move, in the mean of later search values that a position stores", low=0, high=1
    )
