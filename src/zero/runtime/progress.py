"""Progress: a line for each report, and live bars on a terminal."""

import contextlib
import datetime
import sys
from collections.abc import Callable, Iterator
from typing import Self

import rich.console
import rich.progress

from zero.errors import printable


def tell(*lines: str) -> None:
    """Prints lines that may hold a file's name."""
    print(*map(printable, lines), sep="\n", flush=True)


def clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(min(seconds, 1e12))))


@contextlib.contextmanager
def counter(what: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yields a function that counts one more, on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    with rich.progress.Progress(
        rich.progress.SpinnerColumn(),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TextColumn(what),
        rich.progress.TimeElapsedColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(what, total=total)
        yield lambda: bar.advance(task)


class Display:
    """Writes to standard output."""

    def __init__(self) -> None:
        self._console = rich.console.Console(markup=False, highlight=False, emoji=False)
        self._bar = rich.progress.Progress(
            rich.progress.SpinnerColumn(),
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            rich.progress.TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("compiling", total=None)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_interactive:
            self._bar.stop()

    def say(self, line: str) -> None:
        if self._console.is_interactive:
            self._console.print(printable(line), soft_wrap=True)
        else:
            # A reader that has gone, such as `tee` after Ctrl-C, must not stop the save.
            with contextlib.suppress(BrokenPipeError):
                tell(line)

    def report(self, line: str, seconds_spent: float, seconds_left: float | None) -> None:
        """`seconds_left` is None for work with no end."""
        if seconds_left is None:
            times, total = f"{clock(seconds_spent)} spent", None
        else:
            times, total = f"{clock(seconds_left)} left", seconds_spent + seconds_left
        self._bar.update(self._task, description=times, completed=seconds_spent, total=total)
        self.say(line if self._console.is_interactive else f"{line}  {times}")
