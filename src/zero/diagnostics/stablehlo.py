"""Finds what is slow or unsupported on an accelerator in a program that JAX has lowered."""

import collections
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from zero.runtime.devices import Call

_INDEXING = {
    "stablehlo.gather": "gathers",
    "stablehlo.dynamic_gather": "gathers",
    "stablehlo.scatter": "scatters",
    "stablehlo.sort": "sorts",
    "chlo.top_k": "sorts",
}
_TENSOR = re.compile(r"tensor<((?:\d+x)*)(\w+)>")
_MOST_ELEMENTS = 2**31 - 1
# JAX counts its random numbers in 64 bits, and the compiler splits those counters in two.
_RANDOM_COUNTER = "iota_2x32_shape"

Allowance = Mapping[str, int]  # how many gathers, scatters and sorts the inner loops may have


def faults(call: Call, platform: str, allowed: Allowance) -> list[str]:
    """An *inner* loop is one within another, as a search's is within the loop over moves."""
    try:
        lowered = call.lower_for(platform)
    except (ValueError, NotImplementedError) as error:  # A callback needs the device itself.
        return [f"a call to the host, or something else that won't lower: {error}"]
    found: dict[str, None] = {}
    counts: collections.Counter[str] = collections.Counter()
    for operation, loops, is_on_device in _operations(lowered.compiler_ir("stablehlo")):
        if loops > 1 and operation.name in _INDEXING:
            counts[_INDEXING[operation.name]] += 1
        if is_on_device:
            found |= dict.fromkeys(_faults_of(operation))
    too_many = [
        f"{count} {kind} in its inner loops, where {allowed.get(kind, 0)} are allowed"
        for kind, count in counts.items()
        if count > allowed.get(kind, 0)
    ]
    return [*too_many, *found]


def _faults_of(operation: Any) -> Iterator[str]:
    tensors = [
        _TENSOR.fullmatch(str(each.type)) for each in (*operation.operands, *operation.results)
    ]
    for shape, kind in (tensor.groups() for tensor in tensors if tensor):
        if kind.endswith("64") and _RANDOM_COUNTER not in str(operation.location):
            yield f"the 64-bit type {kind}"
        if math.prod(map(int, shape.split("x")[:-1])) > _MOST_ELEMENTS:
            yield f"an array of {shape}{kind}, which has over 2^31 elements"
        if operation.name == "stablehlo.convolution" and kind != "bf16":
            yield f"a convolution in {kind}"
    if operation.name == "stablehlo.dot_general" and "winograd" in str(operation.location):
        yield "Winograd's convolution, which is meant for CPUs"


def _operations(module: Any) -> Iterator[tuple[Any, int, bool]]:
    """Each operation, the loops around it, and whether its arrays are those of one device."""
    functions = {
        each.name.value: each.operation
        for each in module.body.operations
        if each.operation.name == "func.func"
    }

    def inside(parent: Any, loops: int, is_on_device: bool) -> Iterator[tuple[Any, int, bool]]:
        blocks = (block for region in parent.regions for block in region.blocks)
        for operation in (each.operation for block in blocks for each in block.operations):
            yield operation, loops, is_on_device
            name = operation.name
            body = (
                functions[operation.attributes["callee"].value]
                if name == "func.call"
                else operation
            )
            deeper = loops + (name == "stablehlo.while")
            yield from inside(body, deeper, is_on_device or name == "sdy.manual_computation")

    # With one device there is no outer level of arrays that span them all.
    return inside(
        functions["main"], 0, module.operation.attributes["mhlo.num_partitions"].value == 1
    )
