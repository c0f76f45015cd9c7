"""Compiles a config's real programs for absent TPUs, and adds up the memory that they need."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from zero.errors import ZeroError
from zero.nets.network import Network
from zero.runtime import devices
from zero.selfplay.games import new_games
from zero.train.config import TrainConfig
from zero.train.programs import Programs


@dataclasses.dataclass(frozen=True)
class Compiled:
    """One program, on one chip. Sizes are in bytes, and include the compiler's padding."""

    text: str | None  # None if the compiler refused it as too large
    arguments: int
    results: int  # besides those that overwrite an argument
    scratch: int
    code: int


def compile_for(absent: Sequence[Any], program: Any, *shapes: Any) -> Compiled:
    """`program` is from `devices.parallel`, and `shapes` are one device's arguments."""
    split = NamedSharding(Mesh(np.array(absent), (devices.AXIS,)), PartitionSpec(devices.AXIS))
    on_each = jax.tree.map(
        lambda one: jax.ShapeDtypeStruct((len(absent), *one.shape), one.dtype, sharding=split),
        shapes,
    )
    try:
        compiled = program.lower(*on_each).compile()
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        arguments = devices.size_in_bytes(shapes)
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
    number = jax.ShapeDtypeStruct((), np.int32)
    with devices.targeting(absent):
        programs = Programs(config, Network(config.network))
        learner, moves = programs.start_shapes[0], programs.round_shapes
        states = jax.eval_shape(lambda: new_games(programs.game, moves.action.shape[1]))
        replay = jax.eval_shape(programs.window.empty, moves)
        return Footprint(
            play=compile_for(absent, programs.play, learner.averaged, states, number, number),
            store=compile_for(absent, programs.store, replay, moves, number),
            learn=compile_for(absent, programs.learn, learner, replay, number, number, number),
        )
