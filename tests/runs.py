"""A config small enough to train in tests, and ways to look at a run."""

import json
import subprocess
import sys

import pytest

import zero
from zero.settings import walk

# Its ring holds four rounds, so a few iterations wrap it and thin the stored rounds.
TINY = zero.preset(
    "smoke",
    size=3,
    komi=2.5,
    checkpoint_interval=2,
    model_interval=3,
    rating_share=0.25,
    network={"architecture": "nested", "blocks": 1, "channels": 8, "batch_norm": True},
    search={"simulations": 4},
    selfplay={"games": 16, "moves": 8, "handicap_share": 0.5},
    replay={"positions": 192},
    learner={"batch_size": 32},
)
TINY_PAPER = zero.preset(
    "paper-small",
    size=3,
    komi=2.5,
    checkpoint_interval=2,
    model_interval=1,
    rating_share=0,
    network={"blocks": 1, "channels": 8},
    search={"simulations": 4, "opening_moves": 2},
    selfplay={"games": 16, "moves": 8},
    resignation={"false_rate": 0.5, "never": 0.5},
    replay={"games": 32, "positions": 512},
    gate={"games": 6, "steps": 16, "score": 0.4},  # So that some pass, and some don't.
    learner={"batch_size": 32},
)
TINY_FLAGS = [
    f"--{name.replace('_', '-')}={value}"
    for name, _, value in walk(TINY)
    if value not in (None, ()) and name != "minutes"
]


def start(*arguments, module="zero", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **(pipes | options))


def wait_for_line(process, beginning):
    for line in process.stdout:
        if line.startswith(beginning):
            return line
    pytest.fail(f"the trainer ended early: {process.stderr.read()}")


def finish(process):
    output, errors = process.communicate(timeout=300)
    assert (process.returncode, errors) == (0, "")
    return output


def metrics(run_dir):
    """The lines of metrics.jsonl, without their timing."""
    lines = [json.loads(line) for line in (run_dir / "metrics.jsonl").read_text().splitlines()]
    assert all(line.pop("seconds") > 0 for line in lines)
    return lines


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def names(folder):
    return sorted(path.name for path in folder.iterdir())
