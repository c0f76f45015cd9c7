"""How earlier versions of the run directory are read as the current one.

Version 2 added a pod's shards and a bucket's parts of the log to version 1. Version 3 stores every
setting, counts the work done in its checkpoints, keeps games and rounds for each board size, and
renames one column of the stored rounds.
"""

from typing import Any

from zero.runtime import metrics
from zero.runtime.run_directory import RunDirectory

# What a setting meant where the config of a version 1 or 2 run left it out.
IMPLIED_BEFORE_VERSION_3 = {
    "init_from": None,
    "teraflops": None,
    "rating_share": 0.0,
    "opponents": (),
    "opponent_games": 64,
    "schedule": (),
    "one_per_game": False,
    "network.architecture": "pooled",
    "network.planes": "rules",
    "network.liberties": False,
    "network.counts": False,
    "network.moves_ahead": 1,
    "learner.symmetries": True,
    "learner.optimizer": "adamw",
    "learner.halving_steps": None,
    "learner.annealed_share": 0.0,
    "learner.drop_steps": (),
    "learner.drop_factor": 0.1,
    "learner.momentum": 0.9,
    "learner.l2": 0.0,
    "learner.legal_only": True,
    "learner.value_loss": "log",
    "search.backend": "zero",
    "search.leaves": 1,
    "search.temperature": 1.0,
    "search.tempered_targets": False,
    "search.leaf_symmetries": False,
    "search.keep_subtree": False,
    "search.score_weight": 0.0,
    "search.rescale_values": False,
    "selfplay.sizes": (),
    "selfplay.komi_spread": 0.0,
    "selfplay.handicap_share": 0.0,
    "selfplay.played_out": 1.0,
    "selfplay.settled": 0.8,
    "resignation.false_rate": 0.0,
    "resignation.never": 0.1,
    "replay.games": None,
    "gate.games": 0,
    "gate.score": 0.55,
    "gate.steps": 1000,
}


def checkpoint(stored: dict[str, Any], run: RunDirectory, size: int) -> dict[str, Any]:
    """Before version 3 only the log held the evaluations and the teraflops."""
    counters = stored["counters"]
    if "teraflops" in counters:
        return stored
    lines = (line for line in metrics.read(run) if line["iteration"] == counters["iteration"])
    line, rounds = next(lines, {}), counters.get("rounds", 0)
    first = min(run.replay.numbers(), default=1)
    counters = counters | {
        "evaluations": line.get("evaluations", 0),
        "teraflops": line.get("teraflops", 0.0),
        "rounds": {str(size): (first, rounds + 1)} if rounds else {},
    }
    if "states" in stored:
        stored["boards"] = {str(size): {"games": stored.pop("states"), "steps_owed": 0.0}}
    return stored | {"counters": counters}


def round_columns(stored: dict[str, Any]) -> dict[str, Any]:
    return {"resignation_value" if name == "hope" else name: each for name, each in stored.items()}
