"""Plays Google's part around the stand-in gcloud: fills requests, boots workers, keeps the clock.

The launcher runs in the test's process. Each worker really runs its startup script, in a folder of
its own. Time passes only when the launcher sleeps, and then not before every worker is asleep.
"""

import ast
import contextlib
import io
import json
import marshal
import os
import signal
import subprocess
import time
from types import SimpleNamespace
from unittest import mock

from tpu.__main__ import main

VARIABLES = {
    "TPU": "zero",
    "ZONE": "us-west4-a",
    "TYPE": "v5e-8",
    "RUN_DIR": "gs://bucket/run",
    "YES": "1",
}
START = 1_900_000_000  # 2030-03-17T17:46:40Z


class Cloud:
    def __init__(self, folder, path):
        self.folder, self._environment = folder, {"PATH": str(path), "CLOUD": str(folder)}
        for name in ("requests", "buckets/bucket", "starts"):
            (folder / name).mkdir(parents=True)
        (folder / "calls").touch()
        self.hosts = 1
        self.has_capacity = True
        self.workers = {}  # Each one's process, by its home.
        self._boots, self._events = 0, []
        self._set_clock(START)
        self.fail({})
        self.program("zero", "train_for_ever")
        self.program("pip", 'echo "pip: $*"')

    def run(self, command, answer=None, **variables):
        """Runs the launcher. With an answer, it has a terminal."""
        out, err, keyboard = io.StringIO(), io.StringIO(), io.StringIO(answer)
        keyboard.isatty = lambda: answer is not None
        with (
            mock.patch.dict(os.environ, self._environment | VARIABLES | variables, clear=True),
            mock.patch.multiple("sys", stdin=keyboard, stdout=out, stderr=err),
        ):
            status = main(command)
        return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())

    def launch_and_leave(self, **variables):
        """The laptop is shut as soon as the request is made."""
        self.when(lambda: True, press_ctrl_c)
        return self.run("train", **variables)

    def program(self, name, script):
        (self.folder / name).write_text(script)

    def fail(self, messages):
        """From now on, a call fails if it starts with one of the keys."""
        (self.folder / "faults").write_bytes(marshal.dumps(messages))

    def when(self, condition, action):
        """Events happen in the order given, each while the launcher sleeps."""
        self._events.append((condition, action))

    def calls(self, text=""):
        """The flags of each call of gcloud that has the text in it."""
        calls = map(ast.literal_eval, (self.folder / "calls").read_text().splitlines())
        return [flags for call, flags in calls if text in call]

    def starts(self):
        """The arguments of each start of `zero`, by worker and count, as in "0-1"."""
        paths = sorted((self.folder / "starts").iterdir())
        return {path.name: path.read_text().split("\0")[:-1] for path in paths}

    def logs(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("buckets/**/*.log")))

    def is_training(self):
        return sum(len(list(home.glob("training-*"))) for home in self.workers) == self.hosts

    def state(self):
        return self.request()["state"]["state"] if self.request() else None

    def set_state(self, state, **details):
        self.store({**self.request(), "state": {"state": state, **details}})

    def store(self, request):
        (self.folder / "requests/zero").write_text(json.dumps(request))

    def preempt(self):
        self.cut_power()
        self.set_state("SUSPENDED", stateInitiator="SERVICE")

    def cut_power(self):
        for process in self.workers.values():
            process.kill()
            process.wait()
        self.signal_trainers(signal.SIGKILL)
        self.workers = {}

    def signal_trainers(self, number):
        for home in self.workers:
            for marker in home.glob("training-*"):
                marker.unlink()
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(int(marker.name.split("-")[1]), number)

    def start_script(self, home):
        script = self.request()["tpu"]["nodeSpec"][0]["node"]["metadata"]["startup-script"]
        home.mkdir(parents=True, exist_ok=True)
        (home / "script").write_text(script)
        environment = {**self._environment, "HOME": str(home), "WORKER": home.name}
        return subprocess.Popen(["bash", home / "script"], env=environment, cwd=home)

    def time(self):
        return self._now

    def sleep(self, seconds):
        assert self._now < START + 3 * 3600, "the launcher never ends"
        self._set_clock(self._now + seconds)
        self._wait_for_workers()
        if self.state() == "DELETING":
            self.cut_power()
            (self.folder / "requests/zero").unlink()
        elif self.state() == "WAITING_FOR_RESOURCES" and self.has_capacity:
            self._boot()
        if self._events and self._events[0][0]():
            self._events.pop(0)[1]()

    def _boot(self):
        self._boots += 1
        self.set_state("ACTIVE")
        homes = [self.folder / f"boot-{self._boots}/{index}" for index in range(self.hosts)]
        self.workers = {home: self.start_script(home) for home in homes}
        self._wait_for_workers()

    def _wait_for_workers(self):
        give_up = time.monotonic() + 120
        for home, process in self.workers.items():
            alarm = home / "alarm"
            while not (alarm.exists() and float(alarm.read_text()) > self._now):
                if process.poll() is not None:
                    assert process.returncode == 0, (home / "zero-launcher/log").read_text()
                    break
                assert time.monotonic() < give_up, "a worker hangs"
                time.sleep(0.002)

    def request(self):
        path = self.folder / "requests/zero"
        return json.loads(path.read_text()) if path.exists() else None

    def _set_clock(self, now):
        self._now = now
        (self.folder / "next-clock").write_text(str(now))
        (self.folder / "next-clock").replace(self.folder / "clock")


def press_ctrl_c():
    raise KeyboardInterrupt
