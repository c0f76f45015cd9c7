"""Compiles the engine's programs side by side."""

import concurrent.futures
import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any

import jax

from zero.runtime import process

_PROGRAMS_KEPT = 64  # Each board size needs up to nine.

_threads = concurrent.futures.ThreadPoolExecutor(process.cores())  # XLA releases the GIL.
_tracing = threading.RLock()  # Two threads that ask for one program must not both compile it.


class Program:
    """A function that is being compiled for arguments of fixed shapes. A call waits for that."""

    def __init__(self, lowered: jax.stages.Lowered) -> None:
        self.outputs: Any = lowered.out_info  # the shapes of its results
        self._compiled = _threads.submit(lowered.compile, process.search_options())

    def wait(self) -> None:
        self._compiled.result()

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled.result()(*arguments)


def program(
    function: Callable[..., Any], *arguments: Any, in_place: bool = False, **static: Hashable
) -> Program:
    """Starts to compile `function(*arguments, **static)`, unless this process has done so already.

    Only the shapes and types of `arguments` matter. `in_place` donates the first of them.
    """
    arrays, structure = jax.tree.flatten(arguments)
    shapes = tuple(jax.ShapeDtypeStruct(array.shape, array.dtype) for array in arrays)
    with _tracing:
        return _program(function, structure, shapes, in_place, **static)


@functools.lru_cache(_PROGRAMS_KEPT)
def _program(
    function: Callable[..., Any], structure: Any, shapes: tuple, in_place: bool, **static: Hashable
) -> Program:
    jitted = jax.jit(function, static_argnames=tuple(static), donate_argnums=(0,) * in_place)
    return Program(jitted.lower(*structure.unflatten(shapes), **static))
