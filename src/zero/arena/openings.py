"""Random two-stone openings, which keep deterministic players from repeating one game."""

import numpy as np

THIRD_LINE = 2  # its distance from the edge


def draw_openings(size: int, seed: int) -> np.ndarray:
    """Returns every two-stone opening, int[openings, 2], in the order that a match uses them.

    Each odd row is the row before it, rotated by 180 degrees. The players swap colours after each
    game, so both get whatever advantage an opening gives. Openings on or above the third line come
    first, so that only a long match or a small board uses those nearer the edge.
    """
    points = size * size
    openings = np.argwhere(~np.eye(points, dtype=bool))
    rotated = points - 1 - openings
    is_first_of_two = openings @ [points, 1] < rotated @ [points, 1]
    openings = np.random.default_rng(seed).permutation(openings[is_first_of_two])
    lines = np.stack(np.divmod(openings, size))  # [row or column, openings, 2]
    from_edge = np.minimum(lines, size - 1 - lines).min(axis=(0, 2))
    openings = openings[np.argsort(-np.minimum(from_edge, THIRD_LINE), kind="stable")]
    return np.stack([openings, points - 1 - openings], axis=1).reshape(-1, 2)
