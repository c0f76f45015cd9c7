"""Reads and checks make's variables. They come in the environment, where no shell expands them."""

from __future__ import annotations

import os
import re
import shlex
import time
from dataclasses import replace

from tpu.job import RUNTIMES, Job, launcher_root, new_folder
from tpu.messages import LaunchError

_UNIT_SECONDS = {"m": 60, "h": 3600, "d": 86400}


def training_job() -> Job:
    run_dir = _run_dir()
    if run_dir.count("/") < 3:
        raise LaunchError(f"RUN_DIR must be a folder in the bucket, such as {run_dir}/first")
    if any(word.split("=")[0] == "--run-dir" for word in extra_arguments()):
        raise LaunchError("name the run directory with RUN_DIR, not in ARGS")
    arguments = ["train", "--preset", _variable("PRESET") or "tpu-9x9", "--run-dir", run_dir]
    return _job(arguments, run_dir, default_deadline="24h")


def with_time_for(job: Job, minutes: float | None) -> Job:
    """Puts off the default deadline for a run that needs longer, allowing for the queue."""
    if _variable("DEADLINE") or minutes is None:
        return job
    needed = int(time.time() + 1.1 * 60 * minutes + 2 * _UNIT_SECONDS["h"])
    return replace(job, deadline=max(job.deadline, needed))


def smoke_job() -> Job:
    return _job(["tpu-smoke"], run_dir="", default_deadline="1h")


def name() -> str:
    return _checked("TPU", r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", "a lower-case name, such as zero-1")


def zone() -> str:
    return _checked("ZONE", r"[a-z]+-[a-z]+[0-9]+-[a-z0-9]+", "a zone, such as us-west4-a")


def jobs_folder() -> str:
    """Returns the folder that has a subfolder for each request ever made under this TPU's name."""
    return f"{launcher_root(_run_dir())}/jobs/{name()}"


def switch(variable: str) -> bool:
    return _checked(variable, "[01]?", "1 or 0") == "1"


def extra_arguments() -> list[str]:
    try:
        return shlex.split(_variable("ARGS"))
    except ValueError as error:
        raise LaunchError(f"ARGS can't be split into words: {error}") from error


def _job(arguments: list[str], run_dir: str, default_deadline: str) -> Job:
    chips = "|".join(["v5e", *RUNTIMES])
    kind = _checked("TYPE", f"({chips})-[1-9][0-9]*", "a v4, v5e, v5p or v6e, such as v5e-8")
    span = _checked("DEADLINE", "([1-9][0-9]{0,3}[mhd])?", "a duration, such as 90m, 12h or 2d")
    span = span or default_deadline
    folder = new_folder(jobs_folder())
    return Job(
        arguments=arguments + extra_arguments(),
        run_dir=run_dir,
        accelerator=kind.replace("v5e", "v5litepod"),
        spot=switch("SPOT"),
        deadline=int(time.time()) + int(span[:-1]) * _UNIT_SECONDS[span[-1]],
        source=f"{folder}/source.tar.gz",
        folder=folder,
    )


def _run_dir() -> str:
    meaning = "in the bucket that keeps the run and the logs, such as gs://my-bucket/first"
    return _checked("RUN_DIR", r"gs://[a-z0-9][-a-z0-9_.]+[a-z0-9](/.*)?", meaning).rstrip("/")


def _checked(variable: str, pattern: str, meaning: str) -> str:
    value = _variable(variable)
    if not re.fullmatch(pattern, value):
        found = f", not {value!r}" if value else ", and isn't set"
        raise LaunchError(f"{variable} must be {meaning}{found}")
    return value


def _variable(variable: str) -> str:
    return os.environ.get(variable, "")
