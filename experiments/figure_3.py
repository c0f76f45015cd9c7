"""AlphaGo Zero's Figure 3: does self-play overtake the same network taught by experts' games?

    python experiments/figure_3.py {cpu,paper} RECORDS

RECORDS is a folder or an archive of games: 9x9 for `cpu`, which takes about 95 minutes, and 19x19
for `paper`. Time is counted in teraflops, which a busy machine can't bend. The command resumes.
"""

import subprocess
import sys
from pathlib import Path

import curves
import results

import zero

# The presets' name, the games in each pairing, and the simulations a move in them.
SCALES = {"cpu": ("paper-small", 32, 32), "paper": ("paper-20", 400, 1600)}
HALVINGS = 4


def main(self_play, supervised, out, games, simulations):
    rows = []
    for name, config in {"self-play": self_play, "supervised": supervised}.items():
        if not (out / name / f"models/{config.iterations:06}.npz").exists():  # A pod may make it.
            zero.train_model(config, out / name)
        rows += [(path, name, x) for path, x in curves.models_of(out / name, HALVINGS).items()]
    ratings = zero.rate_players(
        [path for path, *_ in rows],
        games=games,
        anchor=rows[-1][0],
        simulations=simulations,
        algorithm="paper",
        out=out / "games",
    )
    points = []
    for (path, name, x), rating in zip(rows, ratings, strict=True):
        points.append(results.rated("Elo, with the last supervised model at 0", name, x, rating))
        points += results.predicted(name, x, zero.measure_predictions(path, supervised.data))
    results.publish(out, points, "Teraflops of training")


def expert_games(records, out):
    """Made by another process, since training must be the first to start JAX in this one."""
    command = [sys.executable, "-m", "zero", "dataset", records, "--out", out / "experts"]
    if not (out / "experts").exists() and (status := subprocess.call(command)):
        sys.exit(status)
    return out / "experts"


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SCALES:
        sys.exit(__doc__)
    name, *terms = SCALES[sys.argv[1]]
    folder, config = Path(f"runs/figure-3-{sys.argv[1]}"), zero.preset(name)
    taught = zero.supervised_preset(name, expert_games(sys.argv[2], folder), size=config.size)
    main(config, taught, folder, *terms)
