"""`metrics.jsonl`, one line an iteration, and the same figures for TensorBoard."""

import json
import socket
import struct
import time

from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import masked_crc32c

from zero.errors import ZeroError
from zero.runtime import files, paths
from zero.runtime.run_directory import RunDirectory

Metrics = dict[str, float]

_GROWTH = 1.1  # of a bucket's log, between two writes of the whole


class MetricsLog:
    """Writes at once, not from a thread, so that a full disk is an error and not a hang."""

    def __init__(self, run: RunDirectory, iteration: int) -> None:
        """Continues after `iteration`. Later lines were never checkpointed and will come again."""
        kind = _BucketFiles if paths.in_bucket(run.path) else _DiskFiles
        self._files = kind(run, _stored_lines(run)[:iteration])
        # Tells TensorBoard to forget the steps from here on.
        restart = SessionLog(status=SessionLog.START)
        self._files.add_event(_record(Event(step=iteration + 1, session_log=restart)))

    def write(self, metrics: Metrics) -> None:
        self._files.add_line(json.dumps(metrics).encode() + b"\n")
        figures = dict(metrics)
        self.plot(int(figures.pop("iteration")), figures)

    def plot(self, iteration: int, figures: Metrics) -> None:
        """For TensorBoard alone."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        self._files.add_event(_record(Event(step=iteration, summary=Summary(value=values))))

    def commit(self, is_last: bool) -> None:
        """Makes all that was written outlast this machine. It comes before a checkpoint."""
        self._files.commit(is_last)


class _DiskFiles:
    def __init__(self, run: RunDirectory, lines: list[bytes]) -> None:
        self._run = run
        _write_whole(run, lines)
        files.remove_partial(run.tensorboard, suffix="")
        self._events = _write_events(run, b"")

    def add_line(self, line: bytes) -> None:
        files.append(self._run.metrics, line)

    def add_event(self, record: bytes) -> None:
        files.append(self._events, record)

    def commit(self, is_last: bool) -> None:
        files.sync(self._run.metrics)
        files.sync(self._events)


class _BucketFiles:
    """A bucket can't append, so each commit adds files.

    `metrics.jsonl` takes in those parts each time that it would grow by a tenth, which keeps the
    bytes written in proportion to the run's length.
    """

    def __init__(self, run: RunDirectory, lines: list[bytes]) -> None:
        self._run = run
        _write_whole(run, lines)
        self._lines = lines
        self._in_whole = self._committed = len(lines)
        self._records: list[bytes] = []

    def add_line(self, line: bytes) -> None:
        self._lines.append(line)

    def add_event(self, record: bytes) -> None:
        self._records.append(record)

    def commit(self, is_last: bool) -> None:
        run, lines = self._run, self._lines
        if len(lines) > self._in_whole * (1 if is_last else _GROWTH):
            _write_whole(run, lines)
            self._in_whole = len(lines)
        elif new := lines[self._committed :]:
            run.lock.confirm()
            files.write_bytes(run.metrics_parts.path(self._committed + 1), b"".join(new))
        self._committed = len(lines)
        if self._records:
            _write_events(run, b"".join(self._records))
            self._records = []


def read(run: RunDirectory) -> list[Metrics]:
    """But for a line that a trainer is still writing."""
    try:
        return [json.loads(line) for line in _stored_lines(run) if line.endswith(b"\n")]
    except ValueError as error:
        raise ZeroError(f"{run.metrics} is damaged") from error


def _stored_lines(run: RunDirectory) -> list[bytes]:
    """A part is numbered by its first line. A crash may have left some that the whole has too."""
    lines = files.read_bytes(run.metrics).splitlines(True) if files.exists(run.metrics) else []
    for first in run.metrics_parts.numbers():
        part = files.read_bytes(run.metrics_parts.path(first)).splitlines(True)
        lines[first - 1 : first - 1 + len(part)] = part
    return lines


def _write_whole(run: RunDirectory, lines: list[bytes]) -> None:
    run.lock.confirm()
    files.write_bytes(run.metrics, b"".join(lines))
    for first in run.metrics_parts.numbers():
        run.lock.confirm()
        files.remove(run.metrics_parts.path(first))


def _write_events(run: RunDirectory, records: bytes) -> paths.Path:
    """Begins a new file. TensorBoard reads them in the order of their names."""
    path = run.tensorboard / f"events.out.tfevents.{time.time():.6f}.{socket.gethostname()}"
    run.lock.confirm()
    files.write_bytes(path, _record(Event(file_version="brain.Event:2")) + records)
    return path


def _record(event: Event) -> bytes:
    """In the TFRecord framing: the length and then the event, each with a checksum."""
    event.wall_time = time.time()
    data = event.SerializeToString()
    parts = struct.pack("<Q", len(data)), data
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)
