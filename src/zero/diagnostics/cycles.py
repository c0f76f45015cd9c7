"""Estimates how many TPU cycles a program spends on the network, the rules and the search tree.

The compiler gives most operations an `estimated_cycles`. We estimate the others: a gather or
scatter from its number of rows, and anything else from the bytes that it reads and writes.
"""

import collections
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from zero.diagnostics.chips import Chip
from zero.diagnostics.hlo import Computation, Instruction, Module, numbers

PARTS = ("network", "rules", "tree")  # The names of `jax.named_scope`s.
ROW_SECONDS = 4e-9  # A gather or scatter takes this long for each row of up to ROW_WORDS words.
ROW_WORDS = 128

# These cost nothing: they only name data, or wait for a copy that was counted when it began.
_NOT_OPERATIONS = {
    *("parameter", "constant", "tuple", "get-tuple-element", "bitcast", "opt-barrier"),
    *("AllocateBuffer", "ConcatBitcast", "copy-done", "slice-done"),
}


class Cost(NamedTuple):
    """What one instruction costs in one run of the program."""

    instruction: Instruction
    part: str  # one of PARTS
    cycles: float  # over all of its runs
    runs: float  # how often it is executed
    charged_as: str | None  # the kind of operation, if the compiler gave it no estimate


def costs(program: str, chip: Chip, trip_counts: Mapping[str, float]) -> list[Cost]:
    """Returns the cost of each instruction in one run of `program`, which is HLO text.

    `trip_counts` gives, by named scope, the iterations of loops whose length depends on the data.
    A loop takes the count of its innermost scope that is listed.
    """
    module = Module(program)

    def walk(computation: Computation, runs: float, outer_part: str) -> Iterator[Cost]:
        parts = _parts(module, computation, outer_part)
        for instruction in computation.values():
            part = parts[instruction.name]
            if instruction.opcode == "while":
                length = module.trip_count(instruction) or _assumed_trip_count(
                    instruction, trip_counts
                )
                yield from walk(module.called(instruction, "body"), runs * length, part)
                yield from walk(module.called(instruction, "condition"), runs * (length + 1), part)
            elif instruction.opcode == "conditional":
                ways = [list(walk(branch, runs, part)) for branch in module.branches(instruction)]
                yield from max(ways, key=lambda way: sum(cost.cycles for cost in way))
            elif _kind(instruction) not in _NOT_OPERATIONS:
                cycles, charged_as = _cycles(module, computation, instruction, chip)
                yield Cost(instruction, part, cycles * runs, runs, charged_as)

    return list(walk(module.entry, 1, "tree"))


def _assumed_trip_count(loop: Instruction, trip_counts: Mapping[str, float]) -> float:
    return trip_counts[
        next(scope for scope in reversed(["tree", *loop.scopes]) if scope in trip_counts)
    ]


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
    elif instruction.opcode.endswith("-start"):  # An asynchronous copy crosses HBM only once.
        done = next(user for user in computation.values() if instruction.name in user.operands)
        moved = done.bytes
    return max(1, moved / chip.bytes_a_second * chip.hertz), _kind(instruction)


def _rows(instruction: Instruction, computation: Computation) -> int:
    moved = instruction if instruction.opcode == "gather" else computation[instruction.operands[-1]]
    window_axes = numbers(instruction.find(r"(?:offset|update_window)_dims=\{([\d,]*)\}"))
    window = math.prod(moved.dimensions[axis] for axis in window_axes)
    return math.prod(moved.dimensions) // window * math.ceil(window / ROW_WORDS)


def _parts(module: Module, computation: Computation, outer_part: str) -> dict[str, str]:
    """Assigns each instruction to a part. One that the compiler added goes with its users."""
    parts: dict[str, str] = {}
    users: dict[str, set[str]] = collections.defaultdict(set)
    for instruction in reversed(computation.values()):
        inside = [instruction, *(part for part, _ in module.fused(instruction))]
        # A fusion with a matrix product belongs to the product's part. Any other fusion of
        # several parts goes to the last of them in PARTS, and so never to the network.
        products = [part for part in inside if part.opcode in ("convolution", "dot")]
        named = {_named_part(part) for part in products or inside if _computes(part)} - {""}
        claims = named or users[instruction.name]
        part = parts[instruction.name] = max(claims, key=PARTS.index, default=outer_part)
        for operand in instruction.operands:
            users[operand].add(part)
    return parts


def _computes(instruction: Instruction) -> bool:
    """Excludes constants, which the compiler shares among parts under any one part's name."""
    return instruction.opcode not in ("constant", "broadcast", "parameter")


def _named_part(instruction: Instruction) -> str:
    return next((scope for scope in reversed(instruction.scopes) if scope in PARTS), "")
