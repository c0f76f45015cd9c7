"""Compiles the engine's programs side by side, with options that favour a quick start."""

import concurrent.futures
import functools
import gc
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any

import jax

from zero.runtime import devices, process
from zero.search import growing

# On a CPU these cut the time to compile by more than half, and the programs run no slower.
_CPU_OPTIONS = {
    "xla_backend_optimization_level": 1,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,  # Whole programs compile in parallel instead.
}
# These halve it again, for about 1% of a search's time. XLA takes them only from XLA_FLAGS.
_LLVM_FLAG = "--xla_backend_extra_options"
_LLVM_OPTIONS = (
    "xla_cpu_disable_loop_unrolling,xla_cpu_disable_slp_vectorizer,xla_cpu_optimize_for_size"
)
_PROGRAMS_KEPT = 64  # Each board size needs up to nine.

_threads = concurrent.futures.ThreadPoolExecutor(process.cores())  # XLA releases the GIL.
_tracing = threading.RLock()  # Two threads that ask for one program must not both compile it.


class Program:
    """A function that is being compiled for arguments of fixed shapes. A call waits for that."""

    def __init__(self, lowered: jax.stages.Lowered) -> None:
        self.outputs: Any = lowered.out_info  # the shapes of its results
        self._compiled = _threads.submit(lowered.compile, _options())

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


@functools.cache
def _options() -> dict[str, Any]:
    wanted = dict(_CPU_OPTIONS) if devices.platform() == "cpu" else {}
    if jax.config.values["jax_disable_most_optimizations"]:
        wanted.pop("xla_backend_optimization_level", None)
    known = {name: value for name, value in wanted.items() if _is_known(name, value)}
    return growing.COMPILER_OPTIONS | known


def _is_known(option: str, value: Any) -> bool:
    """XLA's options come and go between releases, and it refuses one that it doesn't know."""
    try:
        jax.jit(lambda: None).lower().compile({option: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True


def configure() -> None:
    """Sets up a process that runs an engine. Call it before JAX computes anything."""
    process.configure()
    # JAX caches only programs that took a second to compile, and most of the engine's take less.
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
    flags = os.environ.get("XLA_FLAGS", "")
    if _LLVM_FLAG not in flags and not jax.config.values["jax_disable_most_optimizations"]:
        os.environ["XLA_FLAGS"] = f"{flags} {_LLVM_FLAG}={_LLVM_OPTIONS}"
        try:
            jax.devices()  # XLA reads its flags once, when it starts.
        finally:
            os.environ["XLA_FLAGS"] = flags  # Child processes keep their own defaults.
    gc.freeze()  # Tracing sets off full collections, which would walk every imported module.
