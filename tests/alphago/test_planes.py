import jax
import numpy as np
import pytest

from tests.alphago import plain
from tests.boards import grid, random_games, set_up, stack, vertex
from tests.gnugo import ask_gnugo, needs_gnugo
from zero.alphago import planes as planes_of_2016
from zero.go import BLACK, WHITE, ladders

read = jax.jit(jax.vmap(planes_of_2016.ladder_moves))
planes_2016 = jax.vmap(planes_of_2016.input_planes)

# White's stone at C7 runs to the lower right after C6.
LADDER = """
    . . . . . . . . .
    . . X X . . . . .
    . X O . . . . . .
    . . . . . . . . .
    . . . . . . . . .
    . . . . . . . . .
    . . . . . . . . .
    . . . . . . . . .
    . . . . . . . . .
"""


def with_stones(diagram, black="", white=""):
    rows = [row.split() for row in diagram.strip().splitlines()]
    for stones, letter in [(black, "X"), (white, "O")]:
        for stone in stones.split():
            rows[9 - int(stone[1])]["ABCDEFGHJ".index(stone[0])] = letter
    return "\n".join(map(" ".join, rows))


CASES = {
    "works": (LADDER, ["C6"]),
    "fails at a breaker": (with_stones(LADDER, white="G3"), []),
    "passes a stone off its path": (with_stones(LADDER, white="C2"), ["C6"]),
    "fails where a chaser can be taken": (with_stones(LADDER, white="B6"), []),
    # It joins J2 at J3. Black's J1 turns it up the edge, to J4, and J5 captures.
    "turns at the edge": (with_stones(LADDER, white="J2"), ["C6"]),
}


def ladder_moves(diagram, to_play):
    found = read(stack([set_up(diagram, to_play)[1].position]))[0]
    return [[vertex(point, 9) for point in np.flatnonzero(each)] for each in found]


@pytest.mark.parametrize("case", CASES)
def test_a_ladder(case):
    diagram, captures = CASES[case]
    assert ladder_moves(diagram, BLACK)[0] == captures
    escapes = ladder_moves(with_stones(diagram, black="C6"), WHITE)[1]
    assert escapes == ([] if "C6" in captures else ["D7"])


def test_the_right_atari_is_read_first(monkeypatch):
    """In reading order this ladder takes 36 steps, and real games have some of over 1,000."""
    monkeypatch.setattr(ladders, "_MOST_MOVES", 24)
    found = jax.jit(jax.vmap(planes_of_2016.ladder_moves))(stack([set_up(LADDER)[1].position]))
    assert [vertex(point, 9) for point in np.flatnonzero(found)] == ["C6"]


@needs_gnugo
@pytest.mark.parametrize("case", CASES)
def test_gnugo_reads_the_same(case):
    diagram, captures = CASES[case]
    stones = [(point, stone) for point, stone in enumerate(grid(diagram).flat) if stone]
    plays = [f"play {'B' if stone > 0 else 'W'} {vertex(point, 9)}" for point, stone in stones]
    assert ask_gnugo(["boardsize 9", *plays, "ladder_attack C7"])[-1][1:] == captures


def test_every_plane_agrees_with_plain_python():
    games = [[int(turn["action"]) for turn in turns[:-1]] for turns in random_games(9, 4)]
    seen = sum(plain.compare(actions, 9, 3, jax.jit(planes_2016)) for actions in games)
    assert set(np.flatnonzero(seen == 0)) <= {24, 25, 26, 47}
    assert min(seen[44:46]) > 50
