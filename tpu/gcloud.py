"""Runs gcloud, or in a dry run prints what it would have run."""

from __future__ import annotations

import re
import shlex
import subprocess
from dataclasses import dataclass

from tpu.messages import LaunchError

_TIMEOUT_SECONDS = 300


class GcloudError(LaunchError):
    """A call failed. The same call may work later."""


@dataclass(frozen=True)
class Gcloud:
    project: str  # Every call names it, so that `gcloud config set` can't redirect a launcher.
    dry_run: bool

    @staticmethod
    def configured(dry_run: bool) -> Gcloud:
        project = _run(["config", "get", "project"], dry_run).strip()
        if not project and not dry_run:
            raise LaunchError("gcloud has no project: run `gcloud config set project PROJECT`")
        return Gcloud(project or "PROJECT", dry_run)

    def __call__(self, *arguments: str) -> str:
        """Returns the standard output, which in a dry run is empty."""
        return _run([*arguments, f"--project={self.project}"], self.dry_run)


def _run(arguments: list[str], dry_run: bool) -> str:
    command = ["gcloud", *arguments, "--quiet"]
    if dry_run:
        print(shlex.join(command))
        return ""
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        raise LaunchError("gcloud isn't on PATH: install the Google Cloud CLI") from None
    except subprocess.TimeoutExpired:
        raise GcloudError(f"gcloud gave no answer in {_TIMEOUT_SECONDS} seconds") from None
    if result.returncode:
        raise GcloudError(f"gcloud failed: {explained(_cause(result.stderr))}")
    return result.stdout


def explained(error: str) -> str:
    """Adds what to do about the refusals that a new project meets first."""
    if "tpu.googleapis.com" in error and re.search(
        "SERVICE_DISABLED|not enabled|not been used", error
    ):
        return f"{error} Enable the TPU API with `gcloud services enable tpu.googleapis.com`"
    if re.search("quota", error, re.IGNORECASE) and re.search("serving", error, re.IGNORECASE):
        return (
            f"{error} A v5e of up to 8 chips counts against the project's serving quota, and a "
            "larger one against its training quota: choose another TYPE, or ask for more"
        )
    return error


def _cause(stderr: str) -> str:
    """Returns gcloud's error as one line, without the progress notes before it."""
    error = re.search(r"^ERROR: (?:\(\S+\) )?(.*)", stderr, re.DOTALL | re.MULTILINE)
    return " ".join((error[1] if error else stderr[-300:]).split())
