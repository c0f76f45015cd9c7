"""The rules of Go, scoring, symmetries and coordinates. It knows nothing of networks or files."""

from zero.go.game import Go, State
from zero.go.position import BLACK, WHITE

__all__ = ["BLACK", "WHITE", "Go", "State"]
