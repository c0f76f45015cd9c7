"""The settings of the engine's play."""

import dataclasses

from zero.engine.levels import LEVELS
from zero.engine.session import MAX_VISITS
from zero.settings import Settings, setting

DEFAULT_SIMULATIONS = 1600


@dataclasses.dataclass(frozen=True, kw_only=True)
class EngineConfig(Settings):
    simulations: int | None = setting(
        None,
        f"simulations for each move [{DEFAULT_SIMULATIONS}, or as many as a clock allows]",
        low=1,
        high=MAX_VISITS,
    )
    level: int | None = setting(
        None, "play weakly: 1 is a beginner [full strength]", low=min(LEVELS), high=max(LEVELS)
    )
    seconds: float | None = setting(None, "the longest that one move may take, in seconds", low=0)
    resign: float = setting(0.03, "resign below this win rate; 0 never resigns", low=0, high=1)
    capture_dead: bool = setting(
        False, "capture dead stones before passing, for a referee that uses Tromp-Taylor rules"
    )
    ponder: bool = setting(False, "search during the opponent's turn")
    seed: int | None = setting(
        None, "a random seed that makes games repeatable, unless a clock limits the search", low=0
    )
