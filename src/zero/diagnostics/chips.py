"""Describes TPU chips and slices, so that a machine with no TPU can compile for them."""

import importlib.util
import itertools
import re
from typing import Any, NamedTuple

from jax.experimental import topologies

from zero.errors import ZeroError

MAX_CHIPS = 256


class Chip(NamedTuple):
    topology: str  # libtpu's name for it
    cores: int  # Google names a slice by its cores, but JAX has one device a chip.
    memory: int  # bytes that the compiler lets programs use
    bytes_a_second: float  # that memory's bandwidth
    hertz: float  # the clock rate, used only to convert our own estimates into cycles


CHIPS = {
    "v4": Chip("v4", 2, int(30.75 * 2**30), 1.23e12, 1.05e9),
    "v5e": Chip("v5e", 1, int(15.75 * 2**30), 0.82e12, 1.5e9),
    "v5p": Chip("v5", 2, int(95.74 * 2**30), 2.46e12, 1.75e9),
    "v6e": Chip("v6e", 1, int(31.25 * 2**30), 1.64e12, 1.75e9),
}


class Slice(NamedTuple):
    name: str
    chip: Chip
    shape: tuple[int, ...]  # of its grid of chips


def slice_named(name: str) -> Slice:
    """Parses a name such as `v5e-8` or `v4-32`. gcloud's `v5litepod` is accepted for `v5e`."""
    parts = re.fullmatch(r"(\w+)-(\d{1,9})", name.lower().replace("v5litepod", "v5e"))
    if not parts or parts[1] not in CHIPS:
        raise ZeroError(f"{name!r} is not a TPU: give {', '.join(CHIPS)} and a size, as in v5e-8")
    chip = CHIPS[parts[1]]
    shapes = _shapes(chip)
    if int(parts[2]) not in shapes:
        raise ZeroError(f"a {parts[1]} comes in the sizes {', '.join(map(str, shapes))}")
    return Slice(parts[0], chip, shapes[int(parts[2])])


def _shapes(chip: Chip) -> dict[int, tuple[int, ...]]:
    """Returns each slice's grid by its cores. From four chips up, the shortest side doubles."""
    shape = [2, 2, 1] if chip.cores == 2 else [2, 2]
    shapes: dict[int, tuple[int, ...]] = {} if chip.cores == 2 else {1: (1, 1)}
    for chips in itertools.takewhile(MAX_CHIPS.__ge__, (4 << n for n in itertools.count())):
        shapes[chips * chip.cores] = tuple(shape)
        shape[max(axis for axis, side in enumerate(shape) if side == min(shape))] *= 2
    return shapes


def absent_devices(target: Slice) -> list[Any]:
    """Returns a slice's devices, for which programs can be compiled but not run."""
    if not importlib.util.find_spec("libtpu"):
        raise ZeroError("the TPU compiler is not installed: install Zero's `tpu` extra, on Linux")
    try:
        return topologies.get_topology_desc(
            f"{target.chip.topology}:{'x'.join(map(str, target.shape))}",
            "tpu",
            chip_config_name="megacore" if target.chip.cores == 2 else "default",
            chips_per_host_bounds=(1, 1, 1) if target.shape == (1, 1) else (2, 2, 1),
        ).devices
    except RuntimeError as error:
        raise ZeroError(f"the TPU compiler won't describe a {target.name}: {error}") from error
