"""How earlier versions of the run directory are read as the current one.

Version 2 added a pod's shards and a bucket's parts of the log to version 1. Version 3 stores every
setting, counts the work done in its checkpoints, keeps games and rounds for each board size, and
renames one column of the stored rounds. `config_contents.py` has what the older settings implied.
"""

from typing import Any

from zero.runtime import metrics
from zero.runtime.run_directory import RunDirectory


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
