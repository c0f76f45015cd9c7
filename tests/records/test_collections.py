"""Files of many games, in which one is spoiled."""

import pytest

from zero.errors import ZeroError
from zero.records import sgf


@pytest.mark.parametrize(
    ("root", "spoiled"),
    [
        (root, spoiled)
        for root in ("RE[B+R]", "C[note]SZ[9]", "")
        for spoiled in (
            ";B[aa]?;W[bb])",
            ";Baa];W[bb])",
            ";B[aa];W[bb]",
            ";B[aa](;W[bb])(;W#[cc]))",
        )
        if root or spoiled.endswith(")")  # With neither, later games look just like variations.
    ],
)
def test_every_game_is_read_or_counted(root, spoiled):
    games = [f"(;{root};B[{letter}a];W[ss])" for letter in "abcdefgh"]
    games[1] = games[5] = f"(;{root}{spoiled}"
    found = list(sgf.parse_trees("\n".join(games).encode()))
    first_moves = [
        "bad" if isinstance(each, ZeroError) else each.children[0].get_property("B")
        for each in found
    ]
    assert first_moves == ["aa", "bad", "ca", "da", "ea", "bad", "ga", "ha"]


@pytest.mark.parametrize("start", [";", "(:", "()"])
@pytest.mark.parametrize("place", range(3))
def test_a_game_whose_very_start_is_damaged_is_counted(start, place):
    games = [f"{start if n == place else '(;'}RE[B+R];B[cc];W[dd])" for n in range(3)]
    found = [isinstance(each, ZeroError) for each in sgf.parse_trees("".join(games).encode())]
    assert found == [n == place for n in range(3)]
