"""Runs on each host of a TPU from boot: installs Zero, runs the job, and deletes the TPU.

It needs no launcher, so the job starts, and the bill stops, while the laptop is shut.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from tpu.bucket import Bucket
from tpu.gcloud import Gcloud, GcloudError
from tpu.job import Job, Report, launcher_root
from tpu.machine import Machine
from tpu.messages import say

REPORT_SECONDS = 60
SAVE_SECONDS = 240
ENDING_SECONDS = REPORT_SECONDS + SAVE_SECONDS  # The longest from one worker's stop to the last's.
MAX_TRIES = 5
TAKEOVER = "a newer trainer has taken over"  # Never retried, as that would take the run back.
_HEALTHY_SECONDS = 3600  # A try that lasts this long resets the count of tries.
_QUICK_SECONDS = 240  # A faster failure can't be JAX's 300 s timeout for a missing host.
_RETRY_SECONDS = 120  # JAX takes 100 s to end the other hosts' trainers after one has died.

_LOG = Path("log")  # The startup script sends all output here.
_INSTALL = (
    'gcloud storage cp "$0" source.tar.gz --quiet; mkdir -p source; '
    "tar -xzf source.tar.gz -C source; cd source; "
    "test -x .venv/bin/pip || bash tpu/create-venv.sh .venv; "
    ".venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[tpu,web]'"
)


def install_command(job: Job) -> list[str]:
    return ["bash", "-ec", _INSTALL, job.source]


def zero_command(job: Job) -> list[str]:
    return [
        "env",
        "JAX_PLATFORMS=tpu,cpu",  # Makes a TPU that won't start an error; JAX would use the CPU.
        f"JAX_COMPILATION_CACHE_DIR={launcher_root(job.folder)}/compiled",
        "PYTHONUNBUFFERED=1",
        "source/.venv/bin/zero",
        *job.arguments,
    ]


class _Stopped(Exception):
    """The job must end early. The message says why."""


class Worker:
    def __init__(self, machine: Machine, job: Job) -> None:
        self._job, self._bucket = job, Bucket(machine.gcloud)
        self._ways_to_delete = [machine, replace(machine, alpha=True)]
        self._warning = ""
        self._next_report = 0.0

    def serve(self) -> None:
        try:
            if not any(map(_is_visible, self._ways_to_delete)):
                self._warning = "WARNING: it can't delete its TPU, so keep a launcher running"
            failure = self._try_until_done()
            ending = ("failed" if failure else "finished", failure)
        except _Stopped as stopped:
            ending = ("stopped", str(stopped))
        except Exception as error:  # Whatever went wrong, the TPU must go.
            ending = ("failed", repr(error))
        # The other hosts get time to save, and a report that is lost gets more chances.
        for _ in range(ENDING_SECONDS // REPORT_SECONDS):
            self._report(*ending)
            time.sleep(REPORT_SECONDS)
        while not any(map(_starts_deleting, self._ways_to_delete)):
            time.sleep(REPORT_SECONDS)

    def _try_until_done(self) -> str:
        """Returns why the job failed, if it did."""
        tries, installed, last_error = 0, False, ""
        while True:
            started, log_start = time.time(), _LOG.stat().st_size
            status = 0 if installed else self._run("installing", install_command(self._job))
            installed = status == 0
            if installed:
                status = self._run("running", zero_command(self._job))
            if status == 0:
                return ""
            seconds, error = time.time() - started, _error_line(log_start)
            what = "zero" if installed else "the installation"
            failure = error or f"{what} ended with status {status}"
            # One error may be another host's fault, but a quick repeat means that the job is wrong.
            is_mistake = error and error == last_error and seconds < _QUICK_SECONDS
            is_smoke_verdict = installed and not self._job.run_dir
            if is_mistake or is_smoke_verdict or TAKEOVER in error:
                return failure
            last_error = error
            tries = 1 if seconds > _HEALTHY_SECONDS else tries + 1
            if tries == MAX_TRIES:
                return f"{failure}, on the last of {MAX_TRIES} tries"
            self._wait_to_retry(failure)

    def _run(self, phase: str, command: list[str]) -> int:
        self._next_report = 0
        self._check_in(phase)
        say(shlex.join(command))
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            while process.poll() is None:
                time.sleep(1)
                self._check_in(phase)
            return process.returncode
        finally:
            _stop(process)

    def _wait_to_retry(self, failure: str) -> None:
        say(f"Will try again: {failure}")
        self._next_report, retry_at = 0, time.time() + _RETRY_SECONDS
        while time.time() < retry_at:
            self._check_in("waiting", failure)
            time.sleep(1)

    def _check_in(self, phase: str, detail: str = "") -> None:
        """Reports if that is due, and raises _Stopped if the job must end."""
        if time.time() >= self._job.deadline:
            raise _Stopped("the deadline came")
        if time.time() >= self._next_report:
            self._next_report = time.time() + REPORT_SECONDS
            self._report(phase, "; ".join(filter(None, [detail, self._warning])))
            with contextlib.suppress(GcloudError):
                if self._bucket.is_asked_to_stop(self._job.folder):
                    raise _Stopped("on request")

    def _report(self, phase: str, detail: str) -> None:
        host = socket.gethostname()
        # A failed report doesn't stop training. If failures last, the launcher notices the silence.
        with contextlib.suppress(GcloudError, OSError):
            self._bucket.write_log(self._job.folder, host, _LOG.read_bytes())
            self._bucket.write_report(self._job.folder, Report(host, phase, detail, time.time()))


def _error_line(log_start: int) -> str:
    """Returns the one-line error that `zero` wrote after offset `log_start`, if there is one."""
    output = _LOG.read_bytes()[log_start:].decode(errors="replace")
    match = re.search(r"^zero(?: [-a-z]+)?: (.+)", output, re.MULTILINE)
    return match[1] if match else ""


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Gives a trainer time to save, then ends all that it started."""
    with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(SAVE_SECONDS)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _is_visible(machine: Machine) -> bool:
    with contextlib.suppress(GcloudError):
        return machine.request() is not None
    return False


def _starts_deleting(machine: Machine) -> bool:
    with contextlib.suppress(GcloudError, OSError):
        machine.start_deleting()
        return True
    return False


if __name__ == "__main__":
    name, zone, project, job_json = sys.argv[1:]
    Worker(Machine(name, zone, Gcloud(project, dry_run=False)), Job.from_json(job_json)).serve()
