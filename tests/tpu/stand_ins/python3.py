"""A worker's Python. It runs the real worker on the test's clock, and pretends to be pip."""

import os
import runpy
import shutil
import socket
import subprocess
import sys
import time
import types
from pathlib import Path

CLOUD, HOME = Path(os.environ["CLOUD"]), Path(os.environ["HOME"])
TEST_PID = os.getppid()
real_poll = subprocess.Popen.poll


def now():
    return float((CLOUD / "clock").read_text())


def sleep(seconds):
    """Tells the test that this worker has done all it can until the clock moves."""
    alarm = now() + seconds
    (HOME / "next-alarm").write_text(str(alarm))
    (HOME / "next-alarm").replace(HOME / "alarm")
    while now() < alarm:
        if os.getppid() != TEST_PID:
            os._exit(1)
        time.sleep(0.002)


def poll(process):
    """A child takes no time on the test's clock: it ends, or says that it is training."""
    while real_poll(process) is None and not (HOME / f"training-{process.pid}").exists():
        time.sleep(0.002)
    return process.returncode


if sys.argv[1:4] == ["-m", "pip", "install"]:
    tools = Path(sys.argv[sys.argv.index("--target") + 1], "bin")
    tools.mkdir()
    shutil.copy(Path(__file__).with_name("uv.sh"), tools / "uv")
    (tools / "uv").chmod(0o755)
else:
    subprocess.Popen.poll = poll
    socket.gethostname = lambda: f"worker-{os.environ['WORKER']}"
    sys.modules["time"] = types.SimpleNamespace(**{**vars(time), "time": now, "sleep": sleep})
    sys.path[0], sys.argv = os.getcwd(), sys.argv[2:]
    runpy.run_module(sys.argv[0], run_name="__main__")
