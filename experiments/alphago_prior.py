"""The reinforced policy plays better than the supervised one. Does it also guide a search better?

    python experiments/alphago_prior.py RUN

RUN is a finished run of `zero alphago`. With one simulation, a policy plays its likeliest move. The
same command resumes.
"""

import sys
from pathlib import Path

import results

import zero


def main(run, out, budgets):
    """`budgets` gives the games at each number of simulations."""
    system, points = zero.load_model(run), []
    models = [system.with_search(prior=stage) for stage in ("policy", "reinforce")]
    for simulations, games in budgets.items():
        _, rating = zero.rate_players(
            models, games=games, simulations=simulations, out=out / "games"
        )
        print(f"At {simulations} simulations the reinforced prior won {rating.wins} of {games}")
        points.append(
            results.rated("Elo over the supervised prior", "reinforced", simulations, rating)
        )
    results.publish(out, points, "Simulations a move")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[1], "experiments/prior"), budgets={1: 400, 128: 100})
