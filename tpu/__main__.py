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


def choose_here(verb: str) -> str:
    """The preset for this machine's GPUs, or for its CPU. It tells JAX which of them to use."""
    choice = gpu.choose()
    preset = os.environ.get("PRESET") or choice.preset
    print(f"{verb} {preset} on the {'GPU' if choice.extra else 'CPU'}: {choice.reason}.")
    if choice.extra:  # This makes a GPU that won't start an error, where JAX would use the CPU.
        os.environ.setdefault("JAX_PLATFORMS", "cuda,cpu")
        os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # as nvidia-smi numbers them
    return preset


def train_here(zero: str) -> None:
    preset = choose_here("Training")
    run_dir = os.environ.get("RUN_DIR") or f"runs/{preset}"
    run_here(zero, "train", "--preset", preset, "--run-dir", run_dir)


def main(command: str, *arguments: str) -> int:
    try:
        if command == "here":
            run_here(*arguments)
        elif command == "train-here":
            train_here(*arguments)
        elif command == "prove-here":
            run_here(*arguments, "prove", "--preset", choose_here("Proving"))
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
