"""The job that the launcher gives a TPU, and the reports that the TPU's workers send back."""

from __future__ import annotations

import json
import secrets
import time
from dataclasses import asdict, dataclass, replace

from tpu.messages import utc

# Google's name for each kind of chip, and for the disk image that suits it.
RUNTIMES = {
    "v4": "tpu-ubuntu2204-base",
    "v5litepod": "v2-alpha-tpuv5-lite",
    "v5p": "v2-alpha-tpuv5",
    "v6e": "v2-alpha-tpuv6e",
}
ENDINGS = ("failed", "stopped", "finished")  # The worst comes first.


@dataclass(frozen=True)
class Job:
    """A job is stored in its request's metadata, so that any launcher can take over watching it."""

    arguments: list[str]  # The arguments of the `zero` command.
    run_dir: str  # Empty for the smoke test.
    accelerator: str
    spot: bool
    deadline: int  # In seconds since 1970.
    source: str  # The URL of the project's archive.
    folder: str  # The URL of the logs and reports. Each request has its own.

    def is_same_work(self, other: Job) -> bool:
        return all(
            getattr(self, field) == getattr(other, field)
            for field in ("arguments", "accelerator", "spot")
        )

    @property
    def is_relaunch(self) -> bool:
        return not self.source.startswith(self.folder)

    def relaunched(self) -> Job:
        return replace(self, folder=new_folder(self.folder.rsplit("/", 1)[0]))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> Job:
        return Job(**json.loads(text))


@dataclass(frozen=True)
class Report:
    """A worker's latest status."""

    host: str
    phase: str  # "installing", "running" or "waiting", and finally one of ENDINGS.
    detail: str
    time: float

    @property
    def is_final(self) -> bool:
        return self.phase in ENDINGS

    def __str__(self) -> str:
        return f"{self.host}: {self.phase}" + (self.detail and f" ({self.detail})")


def launcher_root(url: str) -> str:
    """Returns the launcher's own folder in the bucket that holds `url`."""
    return f"gs://{url.split('/')[2]}/zero-launcher"


def new_folder(parent: str) -> str:
    """Returns a unique folder name that starts with the time, so that folders sort by age."""
    return f"{parent}/{utc(time.time()).replace(':', '')}-{secrets.token_hex(2)}"
