"""What the launcher tells its user."""

import time


class LaunchError(Exception):
    """A mistake or fault with a one-line cause, shown without a traceback."""


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, flush=True)


def utc(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
