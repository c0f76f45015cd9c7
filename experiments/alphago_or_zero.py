"""Which is stronger for the same compute: the 2016 AlphaGo, or self-play from zero?

    python experiments/alphago_or_zero.py RUN

RUN is a finished run of `zero alphago` on 9x9. The `cpu` preset trains for as many teraflops as its
networks took, and the two then play at equal time per move, so keep the machine quiet. The 2016
system's planes and patterns aren't counted, nor its experts' games. The same command resumes.
"""

import sys
from pathlib import Path

import results
from budgets import equal_time

import zero
from zero.alphago.pipeline import teraflops_of
from zero.runtime.process import make_cores_devices


def main(run, config, out, games, simulations):
    make_cores_devices(config.selfplay.games, config.learner.batch_size)  # Before JAX starts.
    system, spent = zero.load_model(run), teraflops_of(run)
    terms = {"size": system.size, "komi": system.komi, "rating_share": 0}
    models = [system, zero.train_model(config.replace(teraflops=spent, **terms), out / "zero")]
    budgets = equal_time(models, simulations, out)
    _, rating = zero.rate_players(
        list(zip(models, budgets, strict=True)), games=games, out=out / "games"
    )
    print(f"After {spent:.3g} teraflops, Zero won {rating.wins} of {games}")
    print(f"It had {budgets[1]} simulations a move, and the 2016 system {budgets[0]}")
    results.publish(
        out, [results.rated("Elo over the 2016 system", "Zero", spent, rating)], "Teraflops"
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1], "experiments/or-zero")
    main(Path(sys.argv[1]), zero.preset("cpu"), folder, games=60, simulations=128)
