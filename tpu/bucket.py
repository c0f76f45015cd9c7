"""The files that the launcher and the workers leave for each other in Cloud Storage."""

from __future__ import annotations

import json
import tempfile
import time
from dataclasses import asdict, dataclass

from tpu.gcloud import Gcloud, GcloudError
from tpu.job import Report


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
        lines = self.read(f"{folder}/*.report").splitlines()
        return [Report(**json.loads(line)) for line in lines]

    def ask_to_stop(self, folder: str) -> None:
        """Writes the request as a final report, so that other launchers also see the job end."""
        self.write_report(folder, Report("launcher", "stopped", "on request", time.time()))

    def is_asked_to_stop(self, folder: str) -> bool:
        return bool(self.read(f"{folder}/launcher.report"))

    def write_log(self, folder: str, host: str, log: bytes) -> None:
        self.write(f"{folder}/{host}.log", log)

    def newest_logs(self, parent: str) -> list[str]:
        """Returns the URLs of the logs of the latest request that has any."""
        urls = self._query("ls", f"{parent}/*/*.log").split()
        newest_folder = max(urls, default="").rpartition("/")[0]
        return [url for url in urls if url.startswith(newest_folder)]

    def read(self, url: str) -> str:
        """Returns the text of the files that match `url`, which is empty if there are none."""
        return self._query("cat", url)

    def _query(self, *arguments: str) -> str:
        try:
            return self.gcloud("storage", *arguments)
        except GcloudError as error:
            if "matched no objects" in str(error):
                return ""
            raise
