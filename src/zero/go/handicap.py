"""Where handicap stones go."""

import numpy as np


def most_fixed(size: int) -> int:
    """The largest handicap for which GTP fixes the points."""
    return 0 if size < 7 else 9 if size > 7 and size % 2 else 4


def handicap_points(size: int, stones: int) -> list[int]:
    """The first stones take GTP's fixed points. Each further one goes where there is most room."""
    points = _fixed(size, min(stones, most_fixed(size)))
    grid = np.indices((size, size)).reshape(2, -1).T  # [points, row and column]
    line = np.minimum(grid, size - 1 - grid).min(axis=1) + 1  # 1 on the edge
    room = line.astype(float)
    for number in range(stones):
        if number == len(points):
            points.append(int((room + line / 100).argmax()))
        room = np.minimum(room, np.linalg.norm(grid - grid[points[number]], axis=1))
    return points


def _fixed(size: int, stones: int) -> list[int]:
    near = 3 if size >= 13 else 2
    middle, far = size // 2, size - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    centre = [(middle, middle)] if stones > 4 and stones % 2 else []
    chosen = (corners + sides)[: stones - len(centre)] + centre
    return [row * size + column for row, column in chosen]
