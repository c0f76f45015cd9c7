"""A run's `provenance.json`: where its knowledge came from, and what has trained it."""

import importlib.metadata
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax

from zero.nets.model import SELF_PLAY, UNRECORDED, read_stored, sources_in
from zero.runtime import devices, files
from zero.runtime.run_directory import RunDirectory

FORMAT_VERSION = 1
_DISTRIBUTION = "zero-go"


class Provenance(NamedTuple):
    learned_from: tuple[str, ...]
    # The iteration from which each combination of code and devices trained the run.
    trained_by: tuple[dict[str, Any], ...] = ()

    def resumed_after(self, iteration: int) -> "Provenance":
        """Adds this process, unless the run was last trained by its like."""
        ours = {
            "version": importlib.metadata.version(_DISTRIBUTION),
            "commit": _commit(),
            "jax": jax.__version__,
            "devices": devices.describe(),
        }
        kept = [each for each in self.trained_by if each["first_iteration"] <= iteration]
        if not kept or not ours.items() <= kept[-1].items():
            kept.append({"first_iteration": iteration + 1} | ours)
        return self._replace(trained_by=tuple(kept))


def read(run: RunDirectory) -> Provenance | None:
    """None for a run from before this file existed."""
    if not files.exists(run.provenance):
        return None
    with files.reading_json(run.provenance, FORMAT_VERSION) as stored:
        return Provenance(tuple(stored["learned_from"]), tuple(stored["trained_by"]))


def write(run: RunDirectory, provenance: Provenance) -> None:
    files.write_json(run.provenance, FORMAT_VERSION, provenance._asdict())


def of_run(
    run: RunDirectory, init_from: str | None, own: Sequence[str], is_new: bool
) -> Provenance:
    """`own` is what the run itself learns from. Only a new run is sure to find `init_from`."""
    if not is_new and (stored := read(run)):
        return stored
    inherited: Sequence[str] = ()
    if init_from:
        inherited = sources_in(read_stored(init_from)[0]) if is_new else [UNRECORDED]
    return Provenance(tuple(dict.fromkeys([*inherited, *own])))


def of_self_play(run: RunDirectory) -> tuple[str, ...]:
    """What the players of a run's games had learned from."""
    init_from = (run.read_config() or {}).get("init_from")
    return of_run(run, init_from, [SELF_PLAY], is_new=False).learned_from


def _commit() -> str | None:
    """That of Zero's checkout, with "-dirty" if it has changes, or the one that pip installed."""
    root = Path(__file__).parents[3]
    if (root / ".git").exists() and (root / "src/zero").exists():
        flags = "--always", "--dirty", "--abbrev=40", "--exclude=*"
        command = ["git", "-C", str(root), "describe", *flags]
        try:
            return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
        except FileNotFoundError:
            return None
    if (root / "COMMIT").is_file():  # The launcher of TPUs writes it.
        return (root / "COMMIT").read_text().strip()
    origin = importlib.metadata.distribution(_DISTRIBUTION).read_text("direct_url.json")
    return json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
