"""Cheap players: a stored run's models, and fake_engine.py with a log of what it was told."""

import contextlib
import shlex
import sys
import time
from pathlib import Path

import psutil

SAMPLE_RUN = Path(__file__).parents[1] / "samples/run-v2"  # It has two small models for 3x3.


class Fake:
    def __init__(self, folder, *arguments):
        self._log = folder / "fake log"
        # Through a script, since a file that the command names is part of a rated player.
        script = folder / "fake engine"
        engine = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("fake_engine.py"))])
        script.write_text(f'FAKE_LOG={shlex.quote(str(self._log))} exec {engine} "$@"\n')
        self.player = "gtp:" + shlex.join(["sh", str(script), *arguments])

    def heard(self):
        """The commands of each process, by its id."""
        commands = {}
        for line in self._log.read_text().splitlines() if self._log.exists() else []:
            pid, _, command = line.partition(" ")
            commands.setdefault(int(pid), []).append(command)
        return commands

    def times_heard(self, beginning):
        return sum(line.startswith(beginning) for lines in self.heard().values() for line in lines)

    def wait_for(self, beginning, process):
        while not self.times_heard(beginning):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)

    def survivors(self):
        """A killed process can take a moment to go."""
        for _ in range(200):
            alive = [pid for pid in self.heard() if _is_alive(pid)]
            if not alive:
                break
            time.sleep(0.05)
        return alive


def _is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
