"""The Makefile runs `python3 -m tpu COMMAND`, with make's variables in the environment."""

import os
import shlex
import signal
import sys

from tpu import commands, gpu, settings
from tpu.messages import LaunchError


def run_here(*command: str) -> None:
    """Replaces this process with the command and the words of ARGS, which no shell expands."""
    words = [*command, *settings.extra_arguments()]
    print(shlex.join(words), flush=True)
    os.execv(words[0], words)


def train_here(zero: str) -> None:
    """`make train`, on the GPUs if there are any."""
    choice = gpu.choose()
    preset = os.environ.get("PRESET") or choice.preset
    print(f"Training {preset} on the {'GPU' if choice.extra else 'CPU'}: {choice.reason}.")
    if choice.extra:  # This makes a GPU that won't start an error, where JAX would use the CPU.
        os.environ.setdefault("JAX_PLATFORMS", "cuda,cpu")
    run_dir = os.environ.get("RUN_DIR") or f"runs/{preset}"
    run_here(zero, "train", "--preset", preset, "--run-dir", run_dir)


def main(command: str, *arguments: str) -> int:
    try:
        if command == "here":
            run_here(*arguments)
        elif command == "train-here":
            train_here(*arguments)
        elif command == "gpu-extra":
            print(gpu.choose().extra)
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
