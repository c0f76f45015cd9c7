"""Does self-play find the solution of 5x5? About 10 minutes.

Black takes all 25 points by starting in the centre (van der Werf et al. 2003), and at komi 24.5
nothing less wins.
"""

from pathlib import Path

import jax

import zero
from zero.go import Go


def main(config, out, games, opponents):
    model = zero.train_model(config, out)
    empty = jax.vmap(Go(config.size, config.komi).init, axis_size=1)()
    found = zero.search_positions(model, empty, simulations=64)
    row, column = divmod(int(found.action[0]), config.size)
    print(f"first move: row {row + 1}, column {column + 1}; value {found.value[0]:+.2f}")
    # Against itself, the model would only repeat one game.
    for opponent, count in [*((each, games) for each in opponents), (out, 2)]:
        result = zero.play_match(model, opponent, games=count, simulations=64, empty_board=True)
        black = result.as_black
        print(f"as Black, won {black.wins} of {black.games} against {opponent}", end="; ")
        print(f"distinct games in either colour: {result.distinct_games}")


if __name__ == "__main__":
    config = zero.preset("smoke", komi=24.5, iterations=60)
    main(config, Path("runs/solved-5x5"), 100, ["random", "gnugo"])
