"""The files that the launcher and the workers leave for each other in Cloud Storage."""

from __future__ import annotations

import json
import tempfile
import time
from dataclasses import asdict, dataclass

from tpu.gcloud import Gcloud, GcloudError
from tpu.job import Report

_LOG_TAIL_BYTES = 4000


@dataclass(frozen=True)
class Bucket:
    gcloud: Gcloud

    def write(self, url: str, content: bytes) -> None:
        with tempfile.NamedTemporaryFile(prefix="zero-") as file:
            file.write(content)
            file.flush()
            self.gcloud("storage", "cp", file.name, url)

    def write_report(self, folder: str, report: Report) -> None:
        self.write(f"{folder}/{report.host}.report", f"{json.dumps(asdict(report))}\n".encode())

    def reports(self, folder: str) -> list[Report]:
        lines = self._read("cat", f"{folder}/*.report").splitlines()
        return [Report(**json.loads(line)) for line in lines]

    def ask_to_stop(self, folder: str) -> None:
        """It is a final report like a worker's, so that other launchers see the job end too."""
        self.write_report(folder, Report("launcher", "stopped", "on request", time.time()))

    def is_asked_to_stop(self, folder: str) -> bool:
        return bool(self._read("cat", f"{folder}/launcher.report"))

    def write_log(self, folder: str, host: str, log: bytes) -> None:
        self.write(f"{folder}/{host}.log", log)

    def log_tails(self, folder: str) -> str:
        return self._read("cat", f"{folder}/*.log", "--display-url", f"--range=-{_LOG_TAIL_BYTES}")

    def newest_folder_with_logs(self, parent: str) -> str:
        return max(self._read("ls", f"{parent}/*/*.log").split(), default="").rpartition("/")[0]

    def _read(self, *arguments: str) -> str:
        try:
            return self.gcloud("storage", *arguments)
        except GcloudError as error:
            if "matched no objects" in str(error):
                return ""
            raise
