"""What are the 2016 AlphaGo's rollouts, value network and policy network each worth?

    python experiments/alphago_components.py RUN

RUN is a finished run of `zero alphago`. This is the paper's Extended Data Table 7, at equal time
per move, so keep the machine quiet. A last row adds DarkForest's top-k search. The same command
resumes.
"""

import sys
from pathlib import Path

import results
from budgets import equal_time

import zero

# r is the rollouts, v the value network, and p the policy network, or else the tree policy.
SEARCHES = {
    "rvp": {},
    "rp": {"rollout_share": 1},
    "vp": {"rollout_share": 0},
    "rv": {"prior": "tree"},
    "v": {"prior": "tree", "rollout_share": 0},
    "r": {"prior": "tree", "rollout_share": 1},
    # DarkForest's search (Tian and Zhu 2016) expands only a node's few likeliest moves.
    "rvp, top 3": {"top_moves": 3, "top_mass": 0.8},
}


def main(run, out, games, simulations, names=tuple(SEARCHES)):
    system = zero.load_model(run)
    models = [system.with_search(**SEARCHES[name]) for name in names]
    budgets = equal_time(models, simulations, out)
    print("Simulations a move:", dict(zip(names, budgets, strict=True)))
    players = dict(zip(names, zip(models, budgets, strict=True), strict=True))
    players["p"] = system.with_search(rollout_share=0), 1
    ratings = zero.rate_players(list(players.values()), games=games, out=out / "games")
    pairs = zip(players, ratings, strict=True)
    results.publish(
        out, [results.rated("Elo, with rvp at 0", "2016", *pair) for pair in pairs], "Parts"
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[1], "experiments/components"), games=12, simulations=128)
