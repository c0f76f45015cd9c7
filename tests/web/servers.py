"""`zero serve` as a user starts it, on a free port of the loopback address."""

import contextlib
import re
import signal

from tests.runs import start, wait_for_line


@contextlib.contextmanager
def serving(model, port=0):
    """Yields the process, which has a `url`."""
    with start("serve", "--model", model, "--port", port) as process:
        try:
            process.url = re.search(r"http://127\.0\.0\.1:\d+", wait_for_line(process, "Open"))[0]
            yield process
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == ""
        finally:
            process.kill()
