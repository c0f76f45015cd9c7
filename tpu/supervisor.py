"""Watches a job to its end, and replaces its TPU whenever that is lost.

The job's whole state is in its request and in the bucket, so a supervisor can be stopped at any
moment, and another can take over or run beside it.
"""

from __future__ import annotations

import time

from tpu.bucket import Bucket
from tpu.gcloud import GcloudError, explained
from tpu.job import ENDINGS, Job, Report
from tpu.machine import Machine, Request
from tpu.messages import LaunchError, say, utc
from tpu.worker import ENDING_SECONDS

_POLL_SECONDS = 60
_SILENCE_SECONDS = 900
_ABSENCE_SECONDS = 300  # A request that is gone may be one that another launcher is replacing.


class _JobEnded(Exception):
    """The TPU is no longer needed. The message says why, and is empty if the job finished."""


class Supervisor:
    def __init__(self, machine: Machine, job: Job) -> None:
        self._machine, self._bucket, self._job = machine, Bucket(machine.gcloud), job
        self._lost: Job | None = None  # The job whose request this supervisor last deleted.
        self._first_seen: dict[tuple[str, str], float] = {}
        self._said: dict[str, str] = {}

    def watch(self) -> None:
        """Returns if the job succeeds, and otherwise raises LaunchError."""
        try:
            while True:
                try:
                    self._step()
                except GcloudError as error:
                    self._note("gcloud", f"Will try again: {error}")
                    self._check_deadline()
                time.sleep(_POLL_SECONDS)
        except _JobEnded as ended:
            reason = str(ended)
        reports = shut_down(self._machine, self._job)
        if reports:
            say(f"The logs are in {self._job.folder}")
        unfinished = [report for report in reports if report.phase != "finished"]
        if reason or unfinished:
            raise LaunchError(reason or unfinished[0])

    def _step(self) -> None:
        name, request = self._machine.name, self._machine.request()
        if request:
            self._job = adopted_job(self._machine, request, self._job)
            self._note("state", f"{name} is {request.state}")
        reports = self._bucket.reports(self._job.folder)
        for report in reports:
            self._note(report.host, str(report))
        if endings := [report for report in reports if report.is_final]:
            worst = min(endings, key=lambda report: ENDINGS.index(report.phase))
            raise _JobEnded("" if worst.phase == "finished" else worst)
        self._check_deadline()

        if not request and self._lost == self._job:
            job = self._job.relaunched()
            self._machine.create(job)
            self._job = job
        elif not request or (request.state == "SUSPENDED" and request.ended_by_user):
            if time.time() - self._since("deleted") >= _ABSENCE_SECONDS:
                raise _JobEnded(f"{name} was deleted")
        elif request.state == "SUSPENDED":
            self._replace(f"{name} was preempted")
        elif request.state == "FAILED":
            failure = f"Google couldn't provide {name}: {explained(request.error)}"
            if not self._job.is_relaunch:
                raise _JobEnded(failure)
            self._replace(failure)
        elif request.state == "ACTIVE":
            self._check_silence(reports)

    def _check_deadline(self) -> None:
        if time.time() >= self._job.deadline:
            raise _JobEnded(f"the deadline, {utc(self._job.deadline)}, came before the job's end")

    def _check_silence(self, reports: list[Report]) -> None:
        """Replaces a TPU with a silent worker, since a request stays ACTIVE after a host dies."""
        last_heard = min((report.time for report in reports), default=self._since("active"))
        if time.time() - last_heard < _SILENCE_SECONDS:
            return
        if not reports:
            raise _JobEnded(
                f"no worker reported: can the TPU's account write to {self._job.folder}?"
            )
        self._replace(f"A worker has been silent since {utc(last_heard)}")

    def _replace(self, reason: str) -> None:
        say(reason)
        self._lost = self._job
        self._machine.delete(self._job)

    def _since(self, situation: str) -> float:
        """Returns when the current request was first seen in this situation."""
        return self._first_seen.setdefault((self._job.folder, situation), time.time())

    def _note(self, topic: str, text: str) -> None:
        if self._said.get(topic) != text:
            self._said[topic] = text
            say(text)


def adopted_job(machine: Machine, request: Request, wanted: Job) -> Job:
    """Returns an existing request's job, with its own deadline and source, if it does the same."""
    if not request.job:
        raise LaunchError(f"the launcher didn't create {machine.name}: choose another name")
    if not request.job.is_same_work(wanted):
        raise LaunchError(
            f"{machine.name} has another job: repeat the command that started it, "
            f"or end it with `{machine.make('delete')}`"
        )
    return request.job


def shut_down(machine: Machine, job: Job) -> list[Report]:
    """Lets the workers save the run and their logs, deletes the TPU, and returns their reports."""
    bucket, reports = Bucket(machine.gcloud), []
    try:
        reports, request = bucket.reports(job.folder), machine.request()
        if request and not any(report.phase == "finished" for report in reports):
            bucket.ask_to_stop(job.folder)
        give_up = time.time() + ENDING_SECONDS
        while request and request.state == "ACTIVE" and time.time() < give_up:
            if all(report.is_final for report in reports):
                break
            time.sleep(_POLL_SECONDS)
            reports, request = bucket.reports(job.folder), machine.request()
    except GcloudError as error:
        say(f"Not waiting for the workers: {error}")
    machine.delete(job)
    return reports
