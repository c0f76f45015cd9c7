"""The first stone of each side, drawn by the arena so that fixed players don't repeat a game."""

import numpy as np

THIRD_LINE = 2  # points between it and the edge


def draw_openings(size: int, seed: int) -> np.ndarray:
    """Every opening of two stones once, int[openings, 2], in the order that a match uses them.

    Each odd row is the row before it turned by half a circle, and the players have swapped colours
    by then: whatever an opening is worth, both get it. Openings on or above the third line come
    first, so that only a long match or a small board needs those nearer the edge.
    """
    points = size * size
    openings = np.argwhere(~np.eye(points, dtype=bool))
    turned = points - 1 - openings
    is_first_of_two = openings @ [points, 1] < turned @ [points, 1]
    openings = np.random.default_rng(seed).permutation(openings[is_first_of_two])
    lines = np.stack(np.divmod(openings, size))  # [row or column, openings, 2]
    from_edge = np.minimum(lines, size - 1 - lines).min(axis=(0, 2))
    openings = openings[np.argsort(-np.minimum(from_edge, THIRD_LINE), kind="stable")]
    return np.stack([openings, points - 1 - openings], axis=1).reshape(-1, 2)
