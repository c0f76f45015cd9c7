"""JAX's settings for a process that trains or plays. A user's own settings take precedence.

Most of them take effect only if JAX has computed nothing yet.
"""

import contextlib
import importlib.util
import math
import os
from pathlib import Path
from typing import Any

import jax
import platformdirs

from zero.runtime import paths

# XLA aborts on a flag that it doesn't know, so only known compilers get any.
_NEWEST_KNOWN_JAX = (0, 12)
_IS_JAX_0_10 = jax.__version_info__[:2] == (0, 10)
# On a CPU, XLA would hand each small read of a large tree to a pool of threads, split each sum over
# a node's moves in two, and drop our barriers before they do any good.
_SKIPPED_PASSES = "cpu-parallel-task-assigner,tree_reduction_rewriter" + (
    ",cse_barrier_expander" if _IS_JAX_0_10 else ""
)
_FEWEST_GAMES_A_CORE = 32


def configure() -> None:
    cache = jax.config.values["jax_compilation_cache_dir"]
    if cache is None:
        directory = os.path.join(platformdirs.user_cache_dir("zero-go"), "compiled")
        jax.config.update("jax_compilation_cache_dir", directory)
    elif str(cache).startswith("gs://"):
        paths.locate(cache)  # If it is out of reach, JAX would only warn, at each compilation.
    # JAX caches only programs that took a second to compile, and most of the engine's take less.
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
    # Given Python's stack frames, libtpu 0.0.42 never finishes compiling some programs.
    if "JAX_TRACEBACK_IN_LOCATIONS_LIMIT" not in os.environ:
        jax.config.update("jax_traceback_in_locations_limit", 0)
    if _takes_cpu_flags():
        given = os.environ.get("XLA_FLAGS", "")
        added = [f"--{name}={value}" for name, value in _cpu_flags().items() if name not in given]
        os.environ["XLA_FLAGS"] = " ".join([given, *added]).strip()
    quiet_idle_libtpu()


def _cpu_flags() -> dict[str, object]:
    # YNNPACK's convolutions were faster than Eigen's with AVX-512, and half as fast on other CPUs.
    convolutions = ",individual_convolution" if _has_avx512() else ""
    flags: dict[str, object] = {
        "xla_cpu_experimental_ynn_fusion_type": f"individual_dot,reduce{convolutions}",
        # By default, a device that waits 40 seconds for another ends the process.
        "xla_cpu_collective_call_warn_stuck_timeout_seconds": 86_400,
        "xla_cpu_collective_call_terminate_timeout_seconds": 7 * 86_400,
    }
    # A search is hundreds of small kernels. The flags below more than halve its compile time.
    if _IS_JAX_0_10:
        flags["xla_cpu_use_fusion_emitters"] = "false"
    if _has_only_cpus():  # An accelerator's compiler would read these too.
        flags["xla_disable_hlo_passes"] = _SKIPPED_PASSES
        flags["xla_backend_optimization_level"] = 1
        flags["xla_backend_extra_options"] = (
            "xla_cpu_disable_loop_unrolling,xla_cpu_disable_slp_vectorizer"
        )
    return flags


def search_options() -> dict[str, Any]:
    """The compiler's options for a search, which hold even if `configure` came too late."""
    return {"xla_disable_hlo_passes": _SKIPPED_PASSES} if jax.default_backend() == "cpu" else {}


def _has_avx512() -> bool:
    description = Path("/proc/cpuinfo")
    return description.exists() and "avx512f" in description.read_text()


def _has_only_cpus() -> bool:
    """Tells without starting JAX's devices, after which flags have no effect."""
    if importlib.util.find_spec("libtpu"):
        return False  # `zero tpu-check` compiles for chips that aren't attached.
    platforms = jax.config.values["jax_platforms"]
    return platforms == "cpu" if platforms else not importlib.util.find_spec("jax_plugins")


def leave_accelerators() -> None:
    """Keeps a command that runs beside a trainer on the CPU, unless JAX_PLATFORMS is set."""
    if not os.environ.get("JAX_PLATFORMS"):
        jax.config.update("jax_platforms", "cpu")


def quiet_idle_libtpu() -> None:
    """Stops libtpu from printing errors where it is installed but finds no chip."""
    # Importing JAX sets this if no chip is attached, which keeps libtpu off the network.
    if "TPU_SKIP_MDS_QUERY" in os.environ and not _wants_tpu():
        os.environ.setdefault("TPU_ACCELERATOR_TYPE", "v5litepod-8")
        os.environ.setdefault("TPU_WORKER_HOSTNAMES", "localhost")
        os.environ.setdefault("ALLOW_MULTIPLE_LIBTPU_LOAD", "true")


def make_cores_devices(games: int, batch: int) -> None:
    """Makes each core a device, because XLA runs most of a CPU device's work on one core."""
    is_chosen = (
        jax.config.values["jax_num_cpu_devices"] != -1
        or "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
        or "ZERO_HOSTS" in os.environ  # The hosts of a pod may differ in their cores.
        or jax.distributed.is_initialized()
    )
    if is_chosen or not _takes_cpu_flags():
        return
    most = max(1, min(cores(), games // _FEWEST_GAMES_A_CORE))
    count = max(n for n in range(1, most + 1) if math.gcd(games, batch) % n == 0)
    with contextlib.suppress(RuntimeError):  # JAX has started its devices already.
        jax.config.update("jax_num_cpu_devices", count)


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _takes_cpu_flags() -> bool:
    return jax.__version_info__[:2] <= _NEWEST_KNOWN_JAX and not _wants_tpu()


def _wants_tpu() -> bool:
    """Whether JAX was told to use a TPU. It also chooses one by itself where chips are attached."""
    return "tpu" in (jax.config.values["jax_platforms"] or "")
