"""Creates and deletes one Cloud TPU through a queued resource, which we call its request."""

from __future__ import annotations

import json
import shlex
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tpu.gcloud import Gcloud, GcloudError
from tpu.job import RUNTIMES, Job
from tpu.messages import say, utc

# Google refuses to delete a TPU while it is being made, which can take many minutes.
_DELETION_TRIES = 60
_DELETION_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Request:
    name: str
    state: str
    job: Job | None  # None if no launcher made it.
    ended_by_user: bool = False
    error: str = ""

    @staticmethod
    def from_resource(resource: dict[str, Any]) -> Request:
        state = resource["state"]
        job = resource["tpu"]["nodeSpec"][0]["node"].get("metadata", {}).get("zero-job")
        return Request(
            name=resource["name"].rsplit("/", 1)[-1],
            state=state["state"],
            job=Job.from_json(job) if job else None,
            ended_by_user=state.get("stateInitiator") == "USER",
            error=" ".join(state.get("failedData", {}).get("error", {}).get("message", "").split()),
        )


@dataclass(frozen=True)
class Machine:
    name: str
    zone: str
    gcloud: Gcloud
    alpha: bool = False  # An old gcloud has queued resources only under `gcloud alpha`.

    def requests_in_zone(self) -> list[Request]:
        resources = json.loads(self._call("list", "--format=json") or "[]")
        return [Request.from_resource(resource) for resource in resources]

    def request(self) -> Request | None:
        """Finds this TPU's request in a list, so that its absence can't look like a failure."""
        return next((each for each in self.requests_in_zone() if each.name == self.name), None)

    def create(self, job: Job) -> None:
        """Fails if the name is taken, so two launchers can't both get a TPU."""
        with tempfile.TemporaryDirectory(prefix="zero-") as folder:
            Path(folder, "job").write_text(job.to_json())
            Path(folder, "script").write_text(self._startup_script(job))
            self._call(
                "create",
                self.name,
                f"--node-id={self.name}",
                f"--accelerator-type={job.accelerator}",
                f"--runtime-version={RUNTIMES[job.accelerator.split('-')[0]]}",
                *(["--spot"] if job.spot else []),
                f"--valid-until-time={utc(job.deadline)}",
                f"--metadata-from-file=zero-job={folder}/job,startup-script={folder}/script",
            )

    def start_deleting(self) -> None:
        self._call("delete", self.name, "--force", "--async")

    def delete(self, job: Job) -> None:
        """Returns when this job's request is gone, since a request holds quota in any state."""
        say(f"Deleting {self.name}")
        trouble = ""
        for _ in range(_DELETION_TRIES):
            try:
                request = self.request()
                if not request or request.job != job:
                    return say(f"Deleted {self.name}")
                if request.state not in ("SUSPENDING", "DELETING"):
                    self.start_deleting()
            except GcloudError as error:
                if str(error) != trouble:
                    say(f"Will try again: {error}")
                trouble = str(error)
            time.sleep(_DELETION_PAUSE_SECONDS)
        raise GcloudError(f"{self.name} may still cost money: run `{self.make('delete')}`")

    def make(self, verb: str) -> str:
        return f"make tpu-{verb} TPU={self.name} ZONE={self.zone}"

    def _call(self, *arguments: str) -> str:
        group = [*(["alpha"] if self.alpha else []), "compute", "tpus", "queued-resources"]
        return self.gcloud(*group, *arguments, f"--zone={self.zone}")

    def _startup_script(self, job: Job) -> str:
        """Embeds this package, so that a worker that can't read the bucket can delete its TPU."""
        package = Path(__file__).parent
        lines = [(package / "startup.sh").read_text()]
        for path in sorted(package.glob("*.py")):
            lines.append(f"printf %s {shlex.quote(path.read_text())} > tpu/{path.name}")
        arguments = [self.name, self.zone, self.gcloud.project, job.to_json()]
        lines.append(shlex.join(["exec", "python3", "-m", "tpu.worker", *arguments]))
        return "\n".join(lines) + "\n"
