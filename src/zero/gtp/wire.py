"""GTP's lines as an engine reads and writes them."""

import contextlib
import os
import queue
import re
import sys
import threading
import time
from collections.abc import Iterator
from typing import IO, NamedTuple

from zero.errors import printable

MAX_LINE_BYTES = 2**16
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_WORD = re.compile(r"[^ \t]+")


class Request(NamedTuple):
    number: str  # the id to answer with, or nothing
    name: str
    arguments: list[str]
    is_too_long: bool
    arrived: float  # by `time.monotonic()`


def parse(line: bytes, arrived: float) -> Request | None:
    """Returns None for a line that holds no command."""
    text = _CONTROL.sub("", line.decode("utf-8-sig", "surrogateescape"))
    words = _WORD.findall(text.partition("#")[0])
    if not words:
        return None
    number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
    return Request(number, "".join(words[:1]), words[1:], len(line) > MAX_LINE_BYTES, arrived)


class Wire:
    """A thread reads ahead, so that a search can ask whether any input has arrived."""

    def __init__(
        self,
        source: IO[bytes],
        sink: IO[bytes],
        notices: IO[bytes] | None = None,
        longest: int = MAX_LINE_BYTES,
    ) -> None:
        self._sink, self._notices, self._longest = sink, notices, longest
        self._lines: queue.Queue[tuple[bytes, float] | None] = queue.Queue(maxsize=256)
        threading.Thread(target=self._read_ahead, args=(source,), daemon=True).start()

    def _read_ahead(self, source: IO[bytes]) -> None:
        with contextlib.suppress(OSError):
            while line := source.readline(self._longest + 1):
                self._lines.put((line, time.monotonic()))
                while line and not line.endswith(b"\n"):  # The rest of a line that is too long.
                    line = source.readline(self._longest)
        self._lines.put(None)

    def has_input(self) -> bool:
        """Whether a line, or the end of the input, is waiting."""
        return not self._lines.empty()

    def lines(self) -> Iterator[tuple[bytes, float]]:
        """Each with the time at which it arrived. One that is too long is cut short."""
        while (line := self._lines.get()) is not None:
            yield line

    def requests(self) -> Iterator[Request]:
        return filter(None, (parse(*line) for line in self.lines()))

    def write(self, text: str) -> None:
        self._sink.write(text.encode(errors="replace"))
        self._sink.flush()

    def notify(self, text: str) -> None:
        """Tells the user something that is no part of the protocol, if there is a way to."""
        if self._notices is not None:
            with contextlib.suppress(OSError):
                self._notices.write(f"zero: {printable(text)}\n".encode())


@contextlib.contextmanager
def standard_streams(is_verbose: bool, longest: int = MAX_LINE_BYTES) -> Iterator[Wire]:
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
        source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(output, "wb", buffering=0)
        yield Wire(source, sink, notices, longest)
    finally:
        sys.stderr.flush()
        os.dup2(errors, 2)
