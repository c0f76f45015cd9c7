"""Delays the effect of Ctrl-C and SIGTERM until work is saved and child processes have ended."""

import contextlib
import dataclasses
import signal
import threading
from collections.abc import Iterator

_DEFAULT_HANDLERS = (signal.SIG_DFL, signal.default_int_handler)


@dataclasses.dataclass
class Stop:
    """Records whether a signal has asked the process to stop."""

    signal_number: int = 0  # of the first request, or 0 until there is one

    def request(self, signal_number: int) -> None:
        self.signal_number = self.signal_number or signal_number

    def is_requested(self) -> bool:
        return bool(self.signal_number)


@contextlib.contextmanager
def deferred_stop() -> Iterator[Stop]:
    """Notes a request to stop, and stops when the block ends.

    Ctrl-C then raises KeyboardInterrupt and SIGTERM raises SystemExit, so that a script doesn't
    go on as if its run had finished. A repeated signal changes nothing, because `make` and
    `timeout` forward signals that their child has already received.
    """
    stop = Stop()
    is_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda number, frame: stop.request(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main_thread
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if stop.is_requested():
        raise _stop_for(stop.signal_number)


@contextlib.contextmanager
def stop_by_exception() -> Iterator[None]:
    """Makes SIGTERM and a hang-up unwind the stack as Ctrl-C does, so that clean-up runs.

    A repeated signal doesn't interrupt that clean-up. A signal that already has a handler keeps it.
    """
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _stop_for(number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, stop)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if is_main_thread and signal.getsignal(number) in _DEFAULT_HANDLERS
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received:  # Python drops an exception that is raised inside a destructor.
        raise _stop_for(received[0])


def _stop_for(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
