"""The loop that takes queries, searches several of their turns at once, and answers."""

import importlib.metadata
import json
from collections.abc import Callable

from zero.analysis.job import Job, heading
from zero.analysis.query import FieldError, Json, Query, Turn
from zero.engine.engine import Engine
from zero.engine.session import Session
from zero.gtp.wire import Wire

TREES = 8  # turns that are searched at once
NODES = 8192  # in each tree
MAX_LINE_BYTES = 2**20


class Server:
    def __init__(self, engines: list[Engine], wire: Wire, visits: int) -> None:
        """The engines are from `players.engines_of`."""
        self._idle, self._wire, self._visits = list(engines), wire, visits
        self._only_size = engines[0].only_size
        self._waiting: list[tuple[Query, Turn]] = []
        self._running: list[Job] = []

    def serve(self) -> None:
        """Ends when the input has ended and every query is answered."""
        for line, _ in self._wire.lines():
            if line.strip():
                self._take(line)
            while (self._waiting or self._running) and not self._wire.has_input():
                self._step()
        while self._waiting or self._running:
            self._step()

    def _send(self, message: Json) -> None:
        self._wire.write(json.dumps(message) + "\n")

    def _take(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            return self._send({"error": f"the line is over the limit of {MAX_LINE_BYTES:,} bytes"})
        try:
            given = json.loads(line)
        except (ValueError, RecursionError) as error:
            return self._send({"error": f"the line is not JSON: {error}"})
        if not isinstance(given, dict) or not isinstance(given.get("id"), str):
            return self._send({"error": "a query must be an object with a string for its id"})
        try:
            if "action" in given:
                return self._act(given)
            query = Query.parse(given, self._visits, self._only_size)
        except FieldError as error:
            return self._send({"id": given["id"], "field": error.field, "error": str(error)})
        self._waiting += [(query, turn) for turn in query.turns]
        self._waiting.sort(key=lambda each: -each[1].priority)

    def _act(self, given: Json) -> None:
        action, numbers = given["action"], given.get("turnNumbers")
        if not isinstance(numbers, list | None):
            raise FieldError("turnNumbers", "it must be a list")
        if action == "terminate" and not isinstance(given.get("terminateId"), str):
            raise FieldError("terminateId", "it must be the id of a query")
        if action == "query_version":
            version = f"1.16.4+zero.{importlib.metadata.version('zero-go')}"
            self._send(given | {"version": version, "git_hash": "<omitted>"})
        elif action == "clear_cache":  # Nothing is kept from one query to the next.
            self._send(given)
        elif action in ("terminate", "terminate_all"):
            self._send(given)
            self._terminate(
                lambda query, turn: (
                    (action == "terminate_all" or query.id == given["terminateId"])
                    and (numbers is None or turn.number in numbers)
                )
            )
        else:
            raise FieldError(
                "action", "it is terminate, terminate_all, query_version or clear_cache"
            )

    def _terminate(self, is_meant: Callable[[Query, Turn], bool]) -> None:
        """Every turn still gets one last answer."""
        for job in [job for job in self._running if is_meant(job.query, job.turn)]:
            self._finish(job)
        for query, turn in self._waiting:
            if is_meant(query, turn):
                self._send(heading(query, turn) | {"noResults": True})
        self._waiting = [each for each in self._waiting if not is_meant(*each)]

    def _step(self) -> None:
        while self._idle and self._waiting:
            self._running.append(Job(*self._waiting.pop(0), self._idle.pop()))
        going = [job for job in self._running if job.visits_left > 0]
        for size in {job.turn.line.size for job in going}:
            jobs = [job for job in going if job.turn.line.size == size]
            sessions = [job.engine.session for job in jobs]
            Session.advance_together(sessions, [job.visits_left for job in jobs])
        for job in list(self._running):
            if job.is_done:
                self._finish(job)
            elif report := job.report_if_due():
                self._send(report)

    def _finish(self, job: Job) -> None:
        self._send(job.answer())
        self._running.remove(job)
        self._idle.append(job.engine)
