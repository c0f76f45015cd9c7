"""A player's clock, and how much of it one move may take."""

import dataclasses
import math

_LAG_SECONDS = 0.15  # kept back for the answer to be chosen and to arrive
_FEWEST_MOVES_LEFT = 20


@dataclasses.dataclass(frozen=True)
class TimeControl:
    """Main time, and then periods of overtime in each of which `stones` must be played."""

    main: float
    period: float = 0
    stones: int = 1
    is_japanese: bool = False  # where `time_left` counts periods in the place of stones


class Clock:
    """Keeps time by itself, for controllers that never say how much is left."""

    def __init__(self, control: TimeControl | None) -> None:
        self._control = control
        self._seconds = math.inf if control is None else control.main
        self._stones = 0  # still to play in this period; 0 in main time
        self._enter_overtime()

    @property
    def is_running(self) -> bool:
        return math.isfinite(self._seconds)

    def set(self, seconds: float, stones: int) -> None:
        """As `time_left` reports it."""
        is_japanese = self._control is not None and self._control.is_japanese
        self._seconds, self._stones = seconds, min(stones, 1) if is_japanese else stones
        self._enter_overtime()

    def allowance(self, empty_points: int) -> float:
        """Seconds for the next move."""
        if self._stones:
            seconds = self._seconds / self._stones
        else:
            seconds = self._seconds / max(_FEWEST_MOVES_LEFT, empty_points / 2)
            if self._control is not None:
                seconds += self._control.period / self._control.stones
        return max(0.0, 0.9 * seconds - _LAG_SECONDS)

    def count_move(self, seconds: float) -> None:
        self._seconds -= seconds
        self._enter_overtime()
        if self._stones:
            self._stones -= 1
            if not self._stones and self._control is not None and self._control.period:
                self._seconds, self._stones = self._control.period, self._control.stones

    def _enter_overtime(self) -> None:
        if self._seconds <= 0 and not self._stones and self._control and self._control.period:
            self._seconds += self._control.period
            self._stones = self._control.stones
