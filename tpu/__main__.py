"""The Makefile runs `python3 -m tpu COMMAND`, with make's variables in the environment."""

import os
import shlex
import signal
import sys

from tpu import commands, settings
from tpu.messages import LaunchError


def run_here(*command: str) -> None:
    """Replaces this process with the command and the words of ARGS, which no shell expands."""
    words = [*command, *settings.extra_arguments()]
    print(shlex.join(words), flush=True)
    os.execv(words[0], words)


def main(command: str, *arguments: str) -> int:
    try:
        if command == "here":
            run_here(*arguments)
        else:
            getattr(commands, command)()
    except (LaunchError, OSError) as error:
        print(f"zero: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
