"""Parses the HLO text of a program that XLA has compiled."""

import dataclasses
import functools
import math
import re

_COMPUTATION = re.compile(r"(ENTRY )?%(\S+) \(.*\{$")
_INSTRUCTION = re.compile(r"\s+(?:ROOT )?%(\S+) = (.*?) ([a-z][a-z0-9-]*)\((.*?)\)(, .*)?$")
_ARRAY = re.compile(r"[a-z]+(\d*)\w*\[([\d,]*)\]")


def numbers(text: str | None) -> list[int]:
    return [int(number) for number in (text or "").split(",") if number]


@dataclasses.dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    shape: str  # as in `f32[8,128]{1,0}`, or a tuple of those
    opcode: str
    arguments: str
    attributes: str

    def find(self, pattern: str) -> str | None:
        """Searches the attributes, and returns the pattern's first group or None."""
        found = re.search(pattern, self.attributes)
        return found[1] if found else None

    @functools.cached_property
    def operands(self) -> list[str]:
        return re.findall(r"%([\w.-]+)", self.arguments)

    @functools.cached_property
    def scopes(self) -> list[str]:
        """The names of its `jax.named_scope`s and transformations, outermost first."""
        return re.findall(r"\w+", self.find(r'op_name="([^"]*)"') or "")

    @property
    def estimated_cycles(self) -> int | None:
        cycles = self.find(r'"estimated_cycles":"(\d+)"')
        return None if cycles is None else int(cycles)

    @property
    def dimensions(self) -> list[int]:
        """The dimensions of its first result."""
        found = _ARRAY.search(self.shape)
        return numbers(found[2]) if found else []

    @property
    def bytes(self) -> int:
        """The total size of its results, without padding."""
        arrays = _ARRAY.findall(self.shape)
        return sum(int(bits or 8) * math.prod(numbers(sizes)) // 8 for bits, sizes in arrays)


Computation = dict[str, Instruction]  # by name, in the order that they run


class Module:
    def __init__(self, text: str) -> None:
        self._computations: dict[str, Computation] = {}
        current: Computation = {}
        for line in text.splitlines():
            if header := _COMPUTATION.match(line):
                current = self._computations[header[2]] = {}
                if header[1]:
                    self.entry = current
            elif parts := _INSTRUCTION.match(line):
                current[parts[1]] = Instruction(*parts.groups(default=""))

    def called(self, instruction: Instruction, role: str) -> Computation:
        """Returns an instruction's `calls`, `body` or `condition`, which is empty if absent."""
        return self._computations.get(instruction.find(rf"\b{role}=%([\w.-]+)") or "", {})

    def branches(self, conditional: Instruction) -> list[Computation]:
        names = re.findall(r"%([\w.-]+)", conditional.attributes)
        return [self._computations[name] for name in names if name in self._computations]

    def fused(self, instruction: Instruction) -> list[tuple[Instruction, Computation]]:
        """Returns the instructions fused into this one, each with the computation that holds it."""
        inner = self.called(instruction, "calls")
        return [(part, inner) for part in inner.values()] + [
            pair for part in inner.values() for pair in self.fused(part)
        ]

    def trip_count(self, loop: Instruction) -> int | None:
        """Returns the length of a loop that counts up to a constant, as `scan` does, or None."""
        condition = self.called(loop, "condition")
        test = next(reversed(condition.values()))
        if test.opcode != "compare" or test.find(r"direction=(\w+)") != "LT":
            return None
        counter, limit = (condition[name] for name in test.operands)
        is_fixed = (counter.opcode, limit.opcode) == ("get-tuple-element", "constant")
        return int(limit.arguments) if is_fixed else None
