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
    """None for a line that holds no command."""
    text = _CONTROL.sub("", line.decode("utf-8-sig", "surrogateescape"))
    words = _WORD.findall(text.partition("#")[0])
    if not words:
        return None
    number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
    return Request(number, "".join(words[:1]), words[1:], len(line) > MAX_LINE_BYTES)


class Wire:
    """A thread reads ahead, so that a search can ask whether anything has come."""

    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        self._sink = sink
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
        """Any line counts, and so does the end of the input."""
        return not self._lines.empty()

    def requests(self) -> Iterator[Request]:
        return filter(None, map(parse, iter(self._lines.get, b"")))

    def write(self, text: str) -> None:
        self._sink.write(text.encode(errors="replace"))
        self._sink.flush()


@contextlib.contextmanager
def standard_streams(is_verbose: bool) -> Iterator[Wire]:
    """Takes standard output for GTP alone, from Python and from the libraries beneath it.

    Whatever else is printed goes to standard error, and that goes nowhere unless `is_verbose`:
    Lizzie reads it as protocol.
    """
    output, errors = os.dup(1), os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        for stream in (1, 2):
            os.dup2(errors if is_verbose else nowhere.fileno(), stream)
    try:
        # The input stays open: its thread may be reading until the process ends.
        yield Wire(os.fdopen(os.dup(0), "rb"), os.fdopen(output, "wb", buffering=0))
    finally:
        sys.stderr.flush()
        os.dup2(errors, 2)
