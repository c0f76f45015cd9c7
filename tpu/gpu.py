"""What `make train` installs and trains on a machine that may have NVIDIA cards."""

import os
import shutil
import subprocess
from typing import NamedTuple

from tpu.messages import LaunchError

# The oldest driver for each of JAX's extras, newest first, and the oldest cards that it serves.
_EXTRAS = {"cuda": (580, 7.5), "cuda12": (525, 5.2)}
_JAX_SHARE = 0.75  # of a card's memory, unless XLA_PYTHON_CLIENT_MEM_FRACTION gives another
# Largest first: the gigabytes that JAX must get on each card, and the fewest cards.
PRESETS = {"gpu-cluster": (28, 4), "gpu-large": (16, 1), "gpu-small": (4, 1)}
_ASKED = "name,memory.total,driver_version,compute_cap,index,uuid"


class Card(NamedTuple):
    name: str
    gigabytes: float
    driver: int
    capability: float


class Choice(NamedTuple):
    extra: str  # of Zero's, or nothing for a CPU
    preset: str
    reason: str


def choose() -> Choice:
    if os.environ.get("JAX_PLATFORMS") == "cpu":
        return Choice("", "cpu", "JAX_PLATFORMS is cpu")
    if not (cards := _visible_cards()):
        return Choice("", "cpu", "there is no NVIDIA GPU")
    least = min(cards, key=lambda card: card.gigabytes)
    oldest = min(card.capability for card in cards)
    found = f"{len(cards)} x {least.name} of {least.gigabytes:.0f} GB, with driver {least.driver}"
    extras = (name for name, (d, c) in _EXTRAS.items() if least.driver >= d and oldest >= c)
    if (extra := next(extras, None)) is None:
        driver, capability = _EXTRAS["cuda12"]
        raise _unusable(f"JAX needs driver {driver} and compute capability {capability}", found)
    if len(cards) & len(cards) - 1:
        raise _unusable(
            "CUDA_VISIBLE_DEVICES must name 1, 2, 4 or 8 cards, to share a batch", found
        )
    if named := os.environ.get("PRESET"):  # The trainer refuses it if it doesn't fit.
        return Choice(extra, named, f"this machine has {found}")
    usable = least.gigabytes * float(os.environ.get("XLA_PYTHON_CLIENT_MEM_FRACTION", _JAX_SHARE))
    fitting = (name for name, (size, n) in PRESETS.items() if usable >= size and len(cards) >= n)
    if (preset := next(fitting, None)) is None:
        raise _unusable(f"JAX may take only {usable:.1f} GB, which no preset fits", found)
    return Choice(extra, preset, f"this machine has {found}")


def _unusable(cause: str, found: str) -> LaunchError:
    return LaunchError(f"{cause}, and this machine has {found}. JAX_PLATFORMS=cpu uses the CPU")


def _visible_cards() -> list[Card]:
    if shutil.which("nvidia-smi") is None:
        return []
    command = ["nvidia-smi", f"--query-gpu={_ASKED}", "--format=csv,noheader,nounits"]
    answer = subprocess.run(command, capture_output=True, text=True)
    visible, cards = os.environ.get("CUDA_VISIBLE_DEVICES"), []
    try:
        answer.check_returncode()
        for line in answer.stdout.splitlines():
            name, mebibytes, driver, capability, index, uuid = line.split(", ")
            named = (visible or "").split(",")
            if visible is None or index in named or any(n and uuid.startswith(n) for n in named):
                version = int(driver.partition(".")[0])
                cards.append(Card(name, int(mebibytes) * 2**20 / 1e9, version, float(capability)))
    except (subprocess.CalledProcessError, ValueError):
        said = " ".join((answer.stdout + answer.stderr).split())[:200]
        raise LaunchError(
            f"nvidia-smi doesn't describe a usable GPU: {said!r}. JAX_PLATFORMS=cpu uses the CPU"
        ) from None
    if answer.stdout.strip() and not cards and visible not in ("", "-1"):
        raise LaunchError(
            f"CUDA_VISIBLE_DEVICES names no whole card that nvidia-smi lists: {visible!r}. For a "
            "part of one, install the `cuda` extra and run `zero train --preset gpu-small`"
        )
    return cards
