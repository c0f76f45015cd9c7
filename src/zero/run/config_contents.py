"""What a run's `config.json` holds, and which of its settings a resume must match.

The launcher reads this before anything is installed, so it imports only the standard library.
"""

from typing import Any, TypeVar

from zero.errors import ZeroError
from zero.run.config import SCHEDULES, Command, RunConfig
from zero.settings import differences, dotted, nested, walk

Config = TypeVar("Config", bound=Command)

# The file holds these beside the settings. Each has the words for a difference in it.
IDENTITY = {
    "custom_network": "the network is",
    "custom_optimizer": "the optimiser is",
    "data_set": "its data set has",
}
ADDED = "added_stages"  # So is this: the stages that a user has begun beside the schedule.

# What a setting meant where the config of a version 1 or 2 run left it out.
_IMPLIED_BEFORE_VERSION_3 = {
    "init_from": None,
    "teraflops": None,
    "rating_share": 0.0,
    "opponents": (),
    "opponent_games": 64,
    "schedule": (),
    "preset_schedule": (),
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
    "search.prior_temperature": 1.0,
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


def settings_in(stored: dict[str, Any], version: int, kind: type[Config], run: object) -> Config:
    """`run` is the directory's name."""
    if (command := stored.get("command", "train")) != kind.command:
        raise ZeroError(
            f"{run} holds a run of `zero {command}`; to start from its model, give "
            "--init-from and another --run-dir"
        )
    names = [name for name, _, _ in walk(kind())]
    implied = _IMPLIED_BEFORE_VERSION_3 if version < 3 else {}
    values = {name: implied[name] for name in names if name in implied} | dotted(stored)
    if missing := [name for name in names if name not in values]:
        raise ZeroError(f"{run}/config.json is damaged: it has no {missing[0]}")
    beside = "command", ADDED, *IDENTITY
    try:
        return kind().replace(**nested({k: v for k, v in values.items() if k not in beside}))
    except ZeroError as error:
        raise ZeroError(f"{run}/config.json: {error}") from None


def require_same(stored: RunConfig, asked: RunConfig, run: object) -> None:
    # Only a checkpoint tells which stages have begun, so the loop checks the schedule.
    free = *asked.adjustable, *SCHEDULES
    changes = [change for change in differences(stored, asked) if change[0] not in free]
    conflicts = [f"{name} is {old}, not {new}" for name, old, new in changes]
    if changes and all(asked.is_staged(name) for name, _, _ in changes):
        conflicts.append("to change course from here on, add --new-stage")
    refuse(conflicts, run)


def refuse(conflicts: list[str], run: object) -> None:
    if conflicts:
        raise ZeroError(f"the run in {run} conflicts with these settings: {'; '.join(conflicts)}")
