"""The value network's data: one position from each of many games.

The supervised policy plays U - 1 moves, move U is random, and the reinforced policy plays on to the
end. The position after move U is kept, with the result.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import jax
import numpy as np
from jax import Array

from zero.alphago import policy_games
from zero.alphago.config import ValueGamesConfig
from zero.alphago.policy_games import Games, either
from zero.go import BLACK, Go
from zero.nets.network import Network, Variables
from zero.runtime import devices, files
from zero.runtime.series import Series
from zero.supervised.data.game import Game
from zero.supervised.data.importing import write_dataset

_HELD_OUT = 0.05


def program(
    game: Go, network: Network, config: ValueGamesConfig
) -> Callable[..., tuple[Games, Array]]:
    """It plays one batch, and returns each device's games and U."""
    count = devices.share_of("positions.at_once", config.at_once)

    def play(supervised: Variables, reinforced: Variables, key: Array) -> tuple[Games, Array]:
        u_key, key = jax.random.split(devices.device_key(jax.random.wrap_key_data(key)))
        # With one U, one network makes each move in all of the device's games.
        u = jax.random.randint(u_key, (), 1, config.latest + 1)

        def weights_at(move: Array) -> Variables:
            return either(move < u, supervised, reinforced)

        return policy_games.play(game, network, weights_at, count, key, random_move=u - 1), u

    return devices.parallel(play)


def generate(
    game: Go,
    network: Network,
    weights: tuple[Variables, Variables],
    config: ValueGamesConfig,
    seed: int,
    folder: Path,
) -> Iterator[tuple[int, int]]:
    """Plays the batches that `folder` lacks, and yields the games so far and the batches left."""
    series, batches = Series(folder, ".npz"), math.ceil(config.count / config.at_once)
    play, on_devices = program(game, network, config), devices.replicate(weights)
    for number in sorted(set(range(batches)) - set(series.numbers())):
        key = np.array([seed, number], np.uint32)
        games, u = play(*on_devices, devices.replicate(key))
        stored = devices.gather(games)._asdict()
        stored["chosen"] = np.repeat(u, len(stored["lengths"]) // len(u))
        files.write_arrays(series.path(number), stored)
        yield (number + 1) * config.at_once, batches - number - 1


def to_dataset(game: Go, folder: Path, out: Path) -> None:
    def games() -> Iterator[Game]:
        series, empty = Series(folder, ".npz"), np.zeros((2, game.size, game.size), bool)
        for number in series.numbers():
            stored = files.read_arrays(series.path(number))
            columns = (stored[name] for name in ("actions", "lengths", "results", "chosen"))
            for actions, length, result, chosen in zip(*columns, strict=True):
                if chosen < length:
                    name = f"batch {number}"
                    yield Game(
                        name, empty, BLACK, game.komi, actions[:length], result, chosen=chosen
                    )

    write_dataset(games(), out, _HELD_OUT)
