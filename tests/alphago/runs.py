"""A pipeline small enough to run in tests."""

import zero
from tests.boards import random_games
from zero import records

_BRIEF = {"iterations": 1, "batch_size": 8}
TINY_2016 = zero.alphago_preset(
    "smoke",
    size=4,
    komi=0.5,
    layers=3,
    channels=8,
    policy=_BRIEF | {"moves_ahead": 3},
    rollout=_BRIEF,
    tree=_BRIEF,
    reinforce={"iterations": 6, "games": 8, "batch_size": 32, "pool_interval": 2},
    positions={"count": 96, "at_once": 16, "latest": 12},
    value=_BRIEF,
    search={"replies": True, "leaves": 4},
)


def records_in(folder):
    played = ([turn["action"] for turn in turns[:-1]] for turns in random_games(4, 40))
    texts = (records.to_sgf(each, size=4, komi=0.5, score=1, black="", white="") for each in played)
    (folder / "games.sgf").write_text("".join(texts))
    return folder / "games.sgf"
