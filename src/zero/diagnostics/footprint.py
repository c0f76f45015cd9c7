"""Compiles a config's real programs for absent TPUs, and adds up the memory that they need."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import jax

from zero import networks
from zero.errors import ZeroError
from zero.runtime import devices
from zero.selfplay.config import TrainConfig
from zero.selfplay.task import SelfPlay


@dataclasses.dataclass(frozen=True)
class Compiled:
    """One program, on one chip. Sizes are in bytes, and include the compiler's padding."""

    text: str | None  # None if the compiler refused it as too large
    arguments: int
    results: int  # besides those that overwrite an argument
    scratch: int
    code: int


def compile_call(call: devices.Call) -> Compiled:
    """Compiles for the devices that `devices.targeting` names."""
    try:
        compiled = call.lower().compile()
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        arguments = devices.size_in_bytes(call.shapes)
        return Compiled(None, arguments, 0, _bytes_wanted(str(error)), 0)
    sizes = compiled.memory_analysis()
    return Compiled(
        text=compiled.as_text(),
        arguments=sizes.argument_size_in_bytes,
        results=sizes.output_size_in_bytes - sizes.alias_size_in_bytes,
        scratch=sizes.temp_size_in_bytes,
        code=sizes.generated_code_size_in_bytes,
    )


def _bytes_wanted(refusal: str) -> int:
    """The largest size that the compiler's message names, as in `223.59G` or `size=4096`."""
    named = re.findall(r"(\d[\d.]*)([KMGT])\b", refusal)
    sizes = [float(size) * 1024 ** (1 + "KMGT".index(unit)) for size, unit in named]
    sizes += map(int, re.findall(r"size=(\d+)", refusal))
    if not sizes or "hbm" not in refusal.lower():
        raise ZeroError(f"the compiler refused a program: {refusal.splitlines()[0]}")
    return int(max(sizes))


@dataclasses.dataclass(frozen=True)
class Footprint:
    play: Compiled
    store: Compiled
    learn: Compiled

    @property
    def parts(self) -> dict[str, int]:
        """The window and the games stay on the chip, while one program at a time runs."""
        programs = self.play, self.store, self.learn
        return {
            "resident": self.learn.arguments + sum(program.code for program in programs),
            # A round is still being fetched for the disk while the next is played.
            "rounds": self.play.arguments + 2 * self.play.results,
            "play": self.play.scratch,
            "store": self.store.scratch,
            "learn": self.learn.scratch,
        }

    @property
    def peak(self) -> int:
        parts = self.parts
        running = max(parts["play"], parts["store"], parts["learn"])
        return parts["resident"] + parts["rounds"] + running

    def fits(self, memory: int) -> bool:
        return self.peak <= memory and all((self.play.text, self.store.text, self.learn.text))


def footprint(config: TrainConfig, absent: Sequence[Any]) -> Footprint:
    """Of one stage, on one board."""
    with devices.targeting(absent):
        play, learn, store = SelfPlay(config, networks.build(config.network)).programs
        return Footprint(compile_call(play), compile_call(store), compile_call(learn))
