"""What `make tpu-train`, `tpu-smoke`, `tpu-status`, `tpu-logs` and `tpu-delete` do to a TPU."""

from __future__ import annotations

import shlex
import sys

from tpu import precheck, settings, worker
from tpu.bucket import Bucket
from tpu.gcloud import Gcloud, GcloudError
from tpu.job import Job
from tpu.machine import Machine
from tpu.messages import LaunchError, say, utc
from tpu.source import packed_working_tree
from tpu.supervisor import Supervisor, adopted_job, shut_down

_LOG_LINES = 40
_DRY_RUN_FOLDER = "gs://BUCKET/zero-launcher/jobs/TPU/TIME"  # A real run finds it in the request.


def train() -> None:
    _launch(settings.training_job())


def smoke() -> None:
    _launch(settings.smoke_job())


def status() -> None:
    machine = _named_machine()
    bucket, request = Bucket(machine.gcloud), machine.request()
    if machine.gcloud.dry_run:
        bucket.reports(_DRY_RUN_FOLDER)
    elif not request:
        print(_absent(machine))
    elif not request.job:
        print(f"{machine.name} is {request.state}. The launcher didn't create it")
    else:
        print(f"{machine.name} is {request.state} {request.error}".strip())
        print(_describe(request.job))
        for report in bucket.reports(request.job.folder):
            print(utc(report.time), report)


def logs() -> None:
    machine = _named_machine()
    bucket, request = Bucket(machine.gcloud), machine.request()
    if machine.gcloud.dry_run:
        bucket.newest_logs(_DRY_RUN_FOLDER.rsplit("/", 1)[0])
        bucket.read(f"{_DRY_RUN_FOLDER}/WORKER.log")
        return
    if request and request.job:
        parent = request.job.folder.rsplit("/", 1)[0]
    else:
        parent = settings.jobs_folder()
    urls = bucket.newest_logs(parent)
    if not urls:
        raise LaunchError(f"there are no logs in {parent}")
    for url in urls:
        print(f"==> {url} <==", *bucket.read(url).splitlines()[-_LOG_LINES:], sep="\n")


def delete() -> None:
    machine = _named_machine()
    request = machine.request()
    if machine.gcloud.dry_run:
        Bucket(machine.gcloud).ask_to_stop(_DRY_RUN_FOLDER)
        Bucket(machine.gcloud).reports(_DRY_RUN_FOLDER)
        machine.start_deleting()
    elif not request:
        print(_absent(machine))
    elif not request.job:
        raise LaunchError(f"the launcher didn't create {machine.name}, so it won't delete it")
    else:
        say("Asking the workers to save and stop")
        shut_down(machine, request.job)


def _launch(job: Job) -> None:
    agreed = settings.switch("YES")
    machine = _named_machine()
    if job.run_dir:
        minutes = precheck.minutes_of(job, precheck.stored_config(job, machine.gcloud))
        job = settings.with_time_for(job, minutes)
    if machine.gcloud.dry_run:
        return _dry_run(machine, job)
    requests = {request.name: request for request in machine.requests_in_zone()}
    if machine.name in requests:
        job = adopted_job(machine, requests[machine.name], job)
        say(f"Watching the job that {machine.name} already has: {_describe(job)}")
    else:
        for other in requests.values():
            if job.run_dir and other.job and other.job.run_dir == job.run_dir:
                raise LaunchError(f"the TPU {other.name} already has the run {job.run_dir}")
        source = packed_working_tree()
        _confirm(machine, job, agreed)
        Bucket(machine.gcloud).write(job.source, source)
    try:
        if machine.name not in requests:
            _create(machine, job)
        Supervisor(machine, job).watch()
    except KeyboardInterrupt:
        say(
            f"{machine.name} is still running, and costs money. The same command watches it again, "
            f"and `{machine.make('delete')}` ends it"
        )
        raise
    say(f"Training has finished, in {job.run_dir}" if job.run_dir else "The smoke test passed")


def _confirm(machine: Machine, job: Job, agreed: bool) -> None:
    print(f"This creates {machine.name} in {machine.zone}, billed to {machine.gcloud.project}:")
    print(_describe(job), flush=True)
    if agreed:
        return
    if not sys.stdin.isatty():
        raise LaunchError("there is no terminal to ask on: add YES=1 to agree to the cost")
    print("Go on? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise LaunchError("nothing was created")


def _create(machine: Machine, job: Job) -> None:
    try:
        machine.create(job)
    except GcloudError:
        # The request may exist anyway: another launcher made it, or only gcloud's reply was lost.
        if not machine.request():
            raise


def _dry_run(machine: Machine, job: Job) -> None:
    """Prints, once each, the commands that a job runs if nothing goes wrong."""
    bucket = Bucket(machine.gcloud)
    machine.requests_in_zone()
    bucket.write(job.source, packed_working_tree())
    machine.create(job)
    for command in (worker.install_command(job), worker.zero_command(job)):
        print(f"# On each worker: {shlex.join(command)}")
    bucket.reports(job.folder)
    machine.start_deleting()


def _named_machine() -> Machine:
    return Machine(settings.name(), settings.zone(), Gcloud.configured(settings.switch("DRY_RUN")))


def _describe(job: Job) -> str:
    return (
        f"{'a spot' if job.spot else 'an on-demand'} {job.accelerator}, until {utc(job.deadline)} "
        f"at the latest, for `{shlex.join(['zero', *job.arguments])}`"
    )


def _absent(machine: Machine) -> str:
    return f"{machine.gcloud.project} has no request for a TPU {machine.name} in {machine.zone}"
