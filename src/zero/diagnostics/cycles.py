"""Adds up the TPU compiler's estimates for a program, and says which part each is spent on.

The compiler gives most operations an `estimated_cycles`. Those that it doesn't are charged:
a gather or scatter by its rows, and anything else by the bytes that it reads and writes.
"""

import collections
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from zero.diagnostics.chips import Chip
from zero.diagnostics.hlo import Computation, Instruction, Module, numbers

PARTS = ("network", "rules", "tree")  # The names of `jax.named_scope`s.
ROW_SECONDS = 4e-9  # For each index, and again for each further ROW_WORDS that it moves.
ROW_WORDS = 128

# These name data, or wait for a copy that was charged when it began. None of them runs.
_NOT_OPERATIONS = {
    *("parameter", "constant", "tuple", "get-tuple-element", "bitcast", "opt-barrier"),
    *("AllocateBuffer", "ConcatBitcast", "copy-done", "slice-done"),
}


class Cost(NamedTuple):
    instruction: Instruction
    part: str
    cycles: float  # over all of its runs
    runs: float
    charged_as: str | None  # the kind of operation, if the compiler gave it no estimate


def costs(program: str, chip: Chip, turns: Mapping[str, float]) -> list[Cost]:
    """Of one run. A loop with no fixed length makes the `turns` of its innermost scope there."""
    module = Module(program)

    def walk(computation: Computation, runs: float, outer_part: str) -> Iterator[Cost]:
        parts = _parts(module, computation, outer_part)
        for instruction in computation.values():
            part = parts[instruction.name]
            if instruction.opcode == "while":
                length = module.fixed_turns(instruction) or _stated_turns(instruction, turns)
                yield from walk(module.called(instruction, "body"), runs * length, part)
                yield from walk(module.called(instruction, "condition"), runs * (length + 1), part)
            elif instruction.opcode == "conditional":
                ways = [list(walk(branch, runs, part)) for branch in module.branches(instruction)]
                yield from max(ways, key=lambda way: sum(cost.cycles for cost in way))
            elif _kind(instruction) not in _NOT_OPERATIONS:
                cycles, charged_as = _cycles(module, computation, instruction, chip)
                yield Cost(instruction, part, cycles * runs, runs, charged_as)

    return list(walk(module.entry, 1, "tree"))


def _stated_turns(loop: Instruction, turns: Mapping[str, float]) -> float:
    return turns[next(scope for scope in reversed(["tree", *loop.scopes]) if scope in turns)]


def _kind(instruction: Instruction) -> str:
    return instruction.find(r'custom_call_target="(\w+)"') or instruction.opcode


def _cycles(
    module: Module, computation: Computation, instruction: Instruction, chip: Chip
) -> tuple[float, str | None]:
    inside = [(instruction, computation), *module.fused(instruction)]
    indexed = [pair for pair in inside if pair[0].opcode in ("gather", "scatter")]
    if indexed:
        charge = sum(_rows(*pair) for pair in indexed) * ROW_SECONDS * chip.hertz
        return charge + (instruction.estimated_cycles or 0), indexed[0][0].opcode
    if instruction.estimated_cycles is not None:
        return instruction.estimated_cycles, None
    moved = 2 * instruction.bytes
    if instruction.opcode == "dynamic-update-slice":  # It writes in place.
        moved = 2 * computation[instruction.operands[1]].bytes
    elif instruction.opcode.endswith("-start"):  # One end is the core's own memory.
        done = next(user for user in computation.values() if instruction.name in user.operands)
        moved = done.bytes
    return max(1, moved / chip.bytes_a_second * chip.hertz), _kind(instruction)


def _rows(instruction: Instruction, computation: Computation) -> int:
    moved = instruction if instruction.opcode == "gather" else computation[instruction.operands[-1]]
    window_axes = numbers(instruction.find(r"(?:offset|update_window)_dims=\{([\d,]*)\}"))
    window = math.prod(moved.dimensions[axis] for axis in window_axes)
    return math.prod(moved.dimensions) // window * math.ceil(window / ROW_WORDS)


def _parts(module: Module, computation: Computation, outer_part: str) -> dict[str, str]:
    """An instruction that the compiler added, such as a copy, belongs to those that use it."""
    parts: dict[str, str] = {}
    users: dict[str, set[str]] = collections.defaultdict(set)
    for instruction in reversed(computation.values()):
        inside = [instruction, *(part for part, _ in module.fused(instruction))]
        # Work fused into a product is the product's. Other mixtures are never the network's.
        products = [part for part in inside if part.opcode in ("convolution", "dot")]
        named = {_named_part(part) for part in products or inside if _computes(part)} - {""}
        claims = named or users[instruction.name]
        part = parts[instruction.name] = max(claims, key=PARTS.index, default=outer_part)
        for operand in instruction.operands:
            users[operand].add(part)
    return parts


def _computes(instruction: Instruction) -> bool:
    """The compiler shares constants between parts, under the name of any one of them."""
    return instruction.opcode not in ("constant", "broadcast", "parameter")


def _named_part(instruction: Instruction) -> str:
    return next((scope for scope in reversed(instruction.scopes) if scope in PARTS), "")
