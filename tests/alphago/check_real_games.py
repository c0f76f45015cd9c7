"""`python -m tests.alphago.check_real_games DATA SIZE GAMES`: the planes on a data set's games."""

import sys

import jax
import numpy as np

from tests.alphago import plain
from zero.alphago.planes import input_planes
from zero.supervised.data.stored import Split

if __name__ == "__main__":
    data, size, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    games = [game for game in Split(data, size, held_out=True) if not game.setup.any()]
    games = [game for game in games if game.to_play == 0][:: max(1, len(games) // count)][:count]
    seen = sum(
        plain.compare(game.actions.tolist(), size, 1, jax.jit(jax.vmap(input_planes)))
        for game in games
    )
    print(f"{int(seen[3]) // size**2:,} positions of {len(games)} games agree.")
    print(f"Ladder captures: {seen[44]:,.0f}. Escapes: {seen[45]:,.0f}.")
    print("Planes that were never set:", np.flatnonzero(seen == 0).tolist())
