"""The one exception that a user can act on."""


class ZeroError(ValueError):
    """A mistake or fault with a one-line cause. The command line shows it without a traceback."""


def printable(text: object) -> str:
    """For a terminal, which would obey the escape codes in a name. Each becomes a question mark."""
    return "".join(c if c.isprintable() or c in _SPACES else "?" for c in str(text))


_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
