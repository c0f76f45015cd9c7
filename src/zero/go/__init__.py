"""The rules of Go, scoring, symmetries and coordinates. It knows nothing of networks or files."""

from zero.go.game import Go, State
from zero.go.position import BLACK, WHITE
from zero.go.symmetry import transform_grid, transform_policy
from zero.go.views import legal_points, liberty_counts, stones

__all__ = [
    "BLACK",
    "WHITE",
    "Go",
    "State",
    "legal_points",
    "liberty_counts",
    "stones",
    "transform_grid",
    "transform_policy",
]
