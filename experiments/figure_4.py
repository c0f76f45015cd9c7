"""AlphaGo Zero's Figure 4: what are residual blocks and a shared tower worth?

    python experiments/figure_4.py {cpu,paper} RECORDS

Four networks learn from one fixed set of self-play games. They are rated at equal time per move, so
keep the machine quiet, and judged on the experts' games in RECORDS, as in `figure_3.py`. `cpu`
takes about an hour. The same command resumes.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import results
from budgets import equal_time
from figure_3 import expert_games

import zero
from zero.nets.model import network_of

ARCHITECTURES = ("dual-res", "sep-res", "dual-conv", "sep-conv")


class Scale(NamedTuple):
    self_play: object  # the config of the run that plays the games
    preset: str  # that learns from them
    changes: dict
    blocks: dict  # in a `res` tower and in a `conv` one, after the first convolution
    games: int  # in each pairing
    simulations: int  # of dual-res, whose time for them the others get


SCALES = {
    # The shipped model plays, at the one komi that these networks can know, and learns nothing.
    "cpu": Scale(
        zero.preset(
            "cpu",
            init_from="default",
            network=network_of("default"),
            iterations=200,
            rating_share=0,
            selfplay={"komi_spread": 0, "handicap_share": 0},
            learner={"learning_rate": 0, "reuse": 0.01},
        ),
        "paper-small",
        # In batches a sixteenth of the paper's, its rate of 0.1 kills the value head's one filter.
        {"iterations": 32, "learner": {"learning_rate": 0.025, "drop_steps": (2400, 2800)}},
        blocks={"res": 6, "conv": 3},  # 13 layers and 4, as the paper has 39 and 12
        games=64,
        simulations=32,
    ),
    # The paper gives a move 5 seconds, and 1,600 simulations took it 0.4.
    "paper": Scale(zero.preset("paper-20"), "paper-20", {}, {"res": 19, "conv": 11}, 400, 20_000),
}


def main(scale, experts, out):
    if not (out / "played").exists():
        zero.train_model(scale.self_play, out / "self-play")
        zero.make_dataset(out / "self-play", out / "played")
    config = zero.supervised_preset(scale.preset, out / "played", **scale.changes)
    runs = [out / name for name in ARCHITECTURES]
    for run in runs:
        network = {"architecture": run.name, "blocks": scale.blocks[run.name.partition("-")[2]]}
        zero.train_model(config.replace(network=network, learner={"value_weight": 1}), run)

    models = [zero.load_model(run) for run in runs]
    budgets = equal_time(models, scale.simulations, out, algorithm="paper")
    print("Simulations a move:", dict(zip(ARCHITECTURES, budgets, strict=True)))
    players = list(zip(models, budgets, strict=True))
    ratings = zero.rate_players(players, games=scale.games, algorithm="paper", out=out / "games")
    points = []
    for run, rating in zip(runs, ratings, strict=True):
        points.append(results.rated("Elo, with dual-res at 0", "network", run.name, rating))
        points += results.predicted("network", run.name, zero.measure_predictions(run, experts))
    results.publish(out, points, "Architecture")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SCALES:
        sys.exit(__doc__)
    folder = Path(f"runs/figure-4-{sys.argv[1]}")
    main(SCALES[sys.argv[1]], expert_games(sys.argv[2], folder), folder)
