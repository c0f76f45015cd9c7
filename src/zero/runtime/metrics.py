"""Logs a run's metrics to `metrics.jsonl`, one line for each iteration, and to TensorBoard."""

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

_GROWTH = 1.1  # In a bucket, `metrics.jsonl` is rewritten once the log has grown by this factor.


class MetricsLog:
    """A run's log. It writes synchronously, so that a full disk is an error and not a hang."""

    def __init__(self, run: RunDirectory, iteration: int) -> None:
        """Continues the log after `iteration`, dropping later lines, whose work will be redone."""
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
        """Sends figures to TensorBoard without adding them to `metrics.jsonl`."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        self._files.add_event(_record(Event(step=iteration, summary=Summary(value=values))))

    def commit(self, is_last: bool) -> None:
        """Flushes the log to durable storage. Call it before saving a checkpoint."""
        self._files.commit(is_last)


class _DiskFiles:
    def __init__(self, run: RunDirectory, lines: list[bytes]) -> None:
        self._run = run
        _write_merged(run, lines)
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
    """A bucket can't append, so each commit writes its new lines as a separate part.

    The parts are merged into `metrics.jsonl` whenever they would lengthen it by a tenth, which
    keeps the total of bytes written linear in the run's length.
    """

    def __init__(self, run: RunDirectory, lines: list[bytes]) -> None:
        self._run = run
        _write_merged(run, lines)
        self._lines = lines
        self._merged = self._committed = len(lines)
        self._records: list[bytes] = []

    def add_line(self, line: bytes) -> None:
        self._lines.append(line)

    def add_event(self, record: bytes) -> None:
        self._records.append(record)

    def commit(self, is_last: bool) -> None:
        run, lines = self._run, self._lines
        if len(lines) > self._merged * (1 if is_last else _GROWTH):
            _write_merged(run, lines)
            self._merged = len(lines)
        elif new := lines[self._committed :]:
            run.lock.confirm()
            files.write_bytes(run.metrics_parts.path(self._committed + 1), b"".join(new))
        self._committed = len(lines)
        if self._records:
            _write_events(run, b"".join(self._records))
            self._records = []


def read(run: RunDirectory) -> list[Metrics]:
    """Returns the metrics of each iteration, leaving out a line that is still being written."""
    try:
        lines = [json.loads(line) for line in _stored_lines(run) if line.endswith(b"\n")]
        if not all(line["iteration"] > 0 and line["seconds"] >= 0 for line in lines):
            raise ValueError("a line lacks its place or its time")
    except (ValueError, KeyError, TypeError) as error:
        raise ZeroError(f"{run.metrics} is damaged") from error
    return lines


def _stored_lines(run: RunDirectory) -> list[bytes]:
    """Merges `metrics.jsonl` with its parts, each of which is numbered by its first line.

    After a crash, a part may repeat lines that `metrics.jsonl` already has.
    """
    lines = files.read_bytes(run.metrics).splitlines(True) if files.exists(run.metrics) else []
    for first in run.metrics_parts.numbers():
        part = files.read_bytes(run.metrics_parts.path(first)).splitlines(True)
        lines[first - 1 : first - 1 + len(part)] = part
    return lines


def _write_merged(run: RunDirectory, lines: list[bytes]) -> None:
    run.lock.confirm()
    files.write_bytes(run.metrics, b"".join(lines))
    for first in run.metrics_parts.numbers():
        run.lock.confirm()
        files.remove(run.metrics_parts.path(first))


def _write_events(run: RunDirectory, records: bytes) -> paths.Path:
    """Starts a new event file. TensorBoard reads them in the order of their names."""
    path = run.tensorboard / f"events.out.tfevents.{time.time():.6f}.{socket.gethostname()}"
    run.lock.confirm()
    files.write_bytes(path, _record(Event(file_version="brain.Event:2")) + records)
    return path


def _record(event: Event) -> bytes:
    """Frames an event as a TFRecord: its length and then its bytes, each with a checksum."""
    event.wall_time = time.time()
    data = event.SerializeToString()
    parts = struct.pack("<Q", len(data)), data
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)
