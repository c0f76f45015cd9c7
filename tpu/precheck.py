"""Has Zero's own code check a training command, before any TPU is created for it."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from tpu.bucket import Bucket
from tpu.gcloud import Gcloud
from tpu.job import Job
from tpu.messages import LaunchError, say

_SOURCE = Path(__file__).parents[1] / "src"


def minutes_of(job: Job, stored_config: str = "") -> float | None:
    """The run's limit in minutes, if it has one. A command that can't work is refused."""
    if sys.version_info < (3, 11):
        raise LaunchError("checking PRESET and ARGS needs Python 3.11; name it with PYTHON=")
    kind, cores = job.accelerator.split("-")
    chips = max(1, int(cores) // (2 if kind in ("v4", "v5p") else 1))
    command = [sys.executable, "-S", "-m", "zero.cli.precheck", str(chips), *job.arguments[1:]]
    environment = {**os.environ, "PYTHONPATH": str(_SOURCE)}
    done = subprocess.run(
        command, input=stored_config, capture_output=True, text=True, env=environment
    )
    if done.returncode:
        raise LaunchError(f"PRESET, ARGS and RUN_DIR won't work: {' '.join(done.stderr.split())}")
    return float(done.stdout) if done.stdout.strip() else None


def stored_config(job: Job, gcloud: Gcloud) -> str:
    """That of the run which the job resumes or branches from. Even a dry run reads it."""
    words = [part for word in job.arguments for part in word.split("=", 1)]
    sources = [words[at + 1] for at, word in enumerate(words[:-1]) if word == "--branch-from"]
    try:
        bucket = Bucket(Gcloud.configured(False) if gcloud.dry_run else gcloud)
        found = (bucket.read(f"{run.rstrip('/')}/config.json") for run in (job.run_dir, *sources))
        return next(filter(None, found), "")
    except LaunchError as error:
        if not gcloud.dry_run:
            raise
        say(f"RUN_DIR was not checked: {error}")
        return ""
