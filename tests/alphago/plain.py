"""The 2016 planes and ladders in the plainest Python, on the boards of `tests/reference.py`."""

import math

import jax
import numpy as np

from tests.boards import stack
from tests.reference import liberties, neighbours, place, region
from zero.go import Go
from zero.go import position as rules


def liberty_points(board, point):
    return {other for other in region(board, point)[1] if not board[other]}


def wins(board, before, colour, target, defender, depth=0):
    """The moves with which `colour` wins the ladder. `before` is the board that ko forbids."""
    if board[target] != defender or len(moves := liberty_points(board, target)) > 2:
        return
    if colour == defender:
        for enemy in region(board, target)[1]:
            if board[enemy] and liberties(board, enemy) == 1:
                moves |= liberty_points(board, enemy)
    elif depth > 60:
        return
    for move in moves:
        after = place(board, move, colour)
        is_legal = after not in (None, before)
        if is_legal and next(wins(after, board, -colour, target, defender, depth + 1), -1) < 0:
            yield move


def ladders(board, before, colour):
    """The points that capture, and those that escape."""
    found = {-colour: set(), colour: set()}
    for point, stone in enumerate(board):
        is_first = stone and point == min(region(board, point)[0])
        if is_first and liberties(board, point) == (1 if stone == colour else 2):
            found[stone] |= set(wins(board, before, colour, point, stone))
    return found[-colour], found[colour]


def is_eye(board, point, colour):
    size = math.isqrt(len(board))
    if any(board[n] != colour or liberties(board, n) == 1 for n in neighbours(point, size)):
        return False
    row, column = divmod(point, size)
    corners = [(r, c) for r in (row - 1, row + 1) for c in (column - 1, column + 1)]
    diagonals = [board[r * size + c] for r, c in corners if 0 <= r < size and 0 <= c < size]
    return diagonals.count(-colour) <= (len(diagonals) == 4)


def planes(boards, colour):
    """`boards` are all of the game's, oldest first. [points, 49]."""
    board, before = boards[-1], boards[-2] if len(boards) > 1 else None
    captures, escapes = ladders(board, before, colour)
    found = np.zeros((len(board), 49))

    def count(point, first, number):
        if number:
            found[point, first + min(number, 8) - 1] = 1

    for point, stone in enumerate(board):
        found[point, :4] = stone == colour, stone == -colour, stone == 0, 1
        found[point, [44, 45, 48]] = point in captures, point in escapes, colour == 1
        if stone:
            stood = [each[point] == stone for each in reversed(boards)] + [False]
            count(point, 4, stood.index(False))
            count(point, 12, liberties(board, point))
        elif (after := place(board, point, colour)) not in (None, before):
            count(point, 20, board.count(-colour) - after.count(-colour))
            count(point, 28, len(region(after, point)[0]) * (liberties(after, point) == 1))
            count(point, 36, liberties(after, point))
            found[point, 46] = not is_eye(board, point, colour)
    return found


def compare(actions, size, every, planes_of):
    """Checks `planes_of(positions)` through a game, and returns how often each plane was set."""
    step, positions = jax.jit(rules.play), [Go(size).init().position]
    boards = [(0,) * size**2]
    for number, action in enumerate(actions):
        stone = action < size**2
        boards.append(place(boards[-1], action, (-1) ** number) if stone else boards[-1])
        positions.append(step(positions[-1], np.int32(action)))
    moves = np.arange(0, len(boards), every)
    chosen = np.resize(moves, 64 * math.ceil(len(moves) / 64)).reshape(-1, 64)
    found = np.concatenate([planes_of(stack([positions[m] for m in part])) for part in chosen])
    for move, each in zip(moves, found, strict=False):
        expected = planes(boards[: move + 1], (-1) ** move)
        wrong = np.argwhere(each.reshape(-1, 49) != expected).tolist()
        assert not wrong, f"after {move} moves, at these points and planes: {wrong}"
    return found[: len(moves)].sum(axis=(0, 1, 2))
