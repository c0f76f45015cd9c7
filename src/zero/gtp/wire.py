"""GTP's lines as an engine reads and writes them."""

import contextlib
import os
import queue
import re
import sys
import threading
from collections.abc import Iterator
from typing import IO, NamedTuple

MAX_LINE_BYTES = 2**16
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_WORD = re.compile(r"[^ \t]+")


class Request(NamedTuple):
    number: str  # the id to answer with, or nothing
    name: str
    arguments: list[str]
    is_too_long: bool = False


def parse(line: bytes) -> Request | None:
    """Returns None for a line that holds no command."""
    text = _CONTROL.sub("", line.decode("utf-8-sig", "surrogateescape"))
    words = _WORD.findall(text.partition("#")[0])
    if not words:
        return None
    number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
    return Request(number, "".join(words[:1]), words[1:], len(line) > MAX_LINE_BYTES)


class Wire:
    """A thread reads ahead, so that a search can ask whether any input has arrived."""

    def __init__(
        self, source: IO[bytes], sink: IO[bytes], notices: IO[bytes] | None = None
    ) -> None:
        self._sink, self._notices = sink, notices
        self._lines: queue.Queue[bytes] = queue.Queue(maxsize=256)
        threading.Thread(target=self._read_ahead, args=(source,), daemon=True).start()

    def _read_ahead(self, source: IO[bytes]) -> None:
        with contextlib.suppress(OSError):
            while line := source.readline(MAX_LINE_BYTES + 1):
                self._lines.put(line)
                while line and not line.endswith(b"\n"):  # The rest of a line that is too long.
                    line = source.readline(MAX_LINE_BYTES)
        self._lines.put(b"")

    def has_input(self) -> bool:
        """Whether a line, or the end of the input, is waiting."""
        return not self._lines.empty()

    def requests(self) -> Iterator[Request]:
        return filter(None, map(parse, iter(self._lines.get, b"")))

    def write(self, text: str) -> None:
        self._sink.write(text.encode(errors="replace"))
        self._sink.flush()

    def notify(self, text: str) -> None:
        """Tells the user something that is no part of the protocol, if there is a way to."""
        if self._notices is not None:
            with contextlib.suppress(OSError):
                self._notices.write(f"zero: {text}\n".encode())


@contextlib.contextmanager
def standard_streams(is_verbose: bool) -> Iterator[Wire]:
    """Takes standard output for GTP alone, from Python and from the libraries beneath it.

    Whatever libraries print is dropped, or goes to standard error if `is_verbose`. The engine's own
    notices go there too, unless it is the pipe that carries the answers, as it is under Lizzie.
    """
    output, errors = os.dup(1), os.dup(2)
    can_notify = is_verbose or os.isatty(errors) or not os.path.sameopenfile(output, errors)
    notices = os.fdopen(errors, "wb", buffering=0) if can_notify else None
    with open(os.devnull, "wb") as nowhere:
        for stream in (1, 2):
            os.dup2(errors if is_verbose else nowhere.fileno(), stream)
    try:
        # The input stays open: its thread may be reading until the process ends.
        yield Wire(os.fdopen(os.dup(0), "rb"), os.fdopen(output, "wb", buffering=0), notices)
    finally:
        sys.stderr.flush()
        os.dup2(errors, 2)
