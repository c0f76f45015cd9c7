"""Another program, asked in GTP over pipes and trusted with nothing."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Sequence

import psutil

MAX_ANSWER_BYTES = 2**16
QUIT_SECONDS = 2
_POLL_SECONDS = 0.2
_QUOTED_CHARACTERS = 200


class Fault(Exception):
    """What a program did wrong, in words that follow its name."""


class Overdue(Fault):
    pass


class Refusal(Fault):
    pass


class GtpClient:
    """After a `Fault` other than a `Refusal`, the program is good only for `close`."""

    def __init__(self, command: Sequence[str]) -> None:
        """Raises OSError if there is no such program."""
        pipe = subprocess.PIPE
        # In a session of its own, its children can be ended with it, and Ctrl-C reaches only us.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        self._input, self._output, self._errors = process.stdin, process.stdout, process.stderr
        os.set_blocking(self._input.fileno(), False)
        self._open_pipes = selectors.PollSelector()
        for stream in (self._output, self._errors):
            self._open_pipes.register(stream, selectors.EVENT_READ)
        self._unread = b""
        self._last_errors = b""
        self._descendants: set[psutil.Process] = set()

    def ask(self, command: str, seconds: float) -> str:
        """The text of a successful answer."""
        deadline = time.monotonic() + seconds
        self._send(command)
        while b"\n\n" not in self._unread and self._unread[:1] in (b"", b"=", b"?"):
            if len(self._unread) > MAX_ANSWER_BYTES:
                raise Fault(f"flooded its output in answer to `{command}`")
            if time.monotonic() > deadline:
                raise Overdue(f"did not answer `{command}` within {seconds:g} s")
            if not self._read() and self._has_ended():
                raise Fault(f"{self._how_it_ended()} at `{command}`{self._last_words()}")
        answer, _, rest = self._unread.partition(b"\n\n")
        self._unread = rest.lstrip()
        text = answer.decode(errors="replace")
        if text.startswith("?"):
            raise Refusal(f"refused `{command}`: {quoted(text[1:])}")
        if not text.startswith("="):
            raise Fault(f"answered `{command}` with {quoted(text)}, which is not GTP")
        return text[1:].strip()

    def _send(self, command: str) -> None:
        """A program that has gone, or that reads nothing, shows that by its answer."""
        with contextlib.suppress(BrokenPipeError):
            self._input.write(f"{command}\n".encode())

    def _read(self) -> bool:
        """Waits a moment for output, and tells whether a pipe had news."""
        ready = self._open_pipes.select(_POLL_SECONDS)
        for pipe, _ in ready:
            data = os.read(pipe.fd, MAX_ANSWER_BYTES)
            if not data:
                self._open_pipes.unregister(pipe.fileobj)
            elif pipe.fileobj is self._output:
                self._unread = (self._unread + data.replace(b"\r", b"")).lstrip()
            else:
                self._last_errors = (self._last_errors + data)[-MAX_ANSWER_BYTES:]
        return bool(ready)

    def _has_ended(self) -> bool:
        # Its pipes alone can't tell, since a child of its own may hold them open.
        return self._process.poll() is not None

    def _how_it_ended(self) -> str:
        status = self._process.returncode
        return f"died of signal {-status}" if status < 0 else f"exited with status {status}"

    def _last_words(self) -> str:
        lines = self._last_errors.decode(errors="replace").strip().splitlines()
        return f", after printing {quoted(lines[-1])}" if lines else ""

    def note_descendants(self) -> None:
        """So that `kill` finds those that have left its session, even once it has crashed."""
        if not self._has_ended():
            with contextlib.suppress(psutil.Error):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def quit(self) -> None:
        """Lets the program end by itself, as one that drives a container or a remote host must."""
        self.note_descendants()
        self._send("quit")
        self._input.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(QUIT_SECONDS)

    def kill(self) -> None:
        """Ends the program and all that it started. Safe while another thread is in `ask`."""
        self._signal(signal.SIGSTOP)  # Or it could start a child after they have been listed.
        self.note_descendants()
        self._signal(signal.SIGKILL)
        for descendant in list(self._descendants):
            with contextlib.suppress(psutil.Error):
                descendant.kill()
        self._process.wait()

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def close(self) -> None:
        self.kill()
        for pipe in (self._input, self._output, self._errors):
            pipe.close()


def quoted(text: str) -> str:
    """A program's words, short and with no control character."""
    return repr(text.strip()[:_QUOTED_CHARACTERS])
