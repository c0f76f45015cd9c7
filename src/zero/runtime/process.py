"""JAX's settings for a process that trains or plays. The user's own come first.

Most take effect only if JAX has computed nothing yet.
"""

import contextlib
import math
import os

import jax
import platformdirs

from zero.runtime import paths

# XLA aborts on a flag that it doesn't know, so only known compilers get these.
_NEWEST_KNOWN_JAX = (0, 12)
_CPU_FLAGS = {
    # YNNPACK's convolutions run at as little as half the speed of Eigen's.
    "xla_cpu_experimental_ynn_fusion_type": "individual_dot,individual_convolution,reduce",
    # Or a device that waits 40 seconds for another, on a busy machine, ends the process.
    "xla_cpu_collective_call_warn_stuck_timeout_seconds": 86_400,
    "xla_cpu_collective_call_terminate_timeout_seconds": 7 * 86_400,
}
_FEWEST_GAMES_A_CORE = 32


def configure() -> None:
    cache = jax.config.values["jax_compilation_cache_dir"]
    if cache is None:
        directory = os.path.join(platformdirs.user_cache_dir("zero-go"), "compiled")
        jax.config.update("jax_compilation_cache_dir", directory)
    elif str(cache).startswith("gs://"):
        paths.locate(cache)  # If it is out of reach, JAX would only warn, at each compilation.
    # Given Python's stack frames, libtpu 0.0.42 never finishes compiling some programs.
    if "JAX_TRACEBACK_IN_LOCATIONS_LIMIT" not in os.environ:
        jax.config.update("jax_traceback_in_locations_limit", 0)
    if _takes_cpu_flags():
        given = os.environ.get("XLA_FLAGS", "")
        added = [f"--{name}={value}" for name, value in _CPU_FLAGS.items() if name not in given]
        os.environ["XLA_FLAGS"] = " ".join([given, *added]).strip()
    quiet_idle_libtpu()


def leave_accelerators() -> None:
    """For a command that runs beside a trainer. JAX_PLATFORMS overrules it."""
    if not os.environ.get("JAX_PLATFORMS"):
        jax.config.update("jax_platforms", "cpu")


def quiet_idle_libtpu() -> None:
    """Where it is installed but finds no chip, libtpu prints errors unless these have any value."""
    # Importing JAX sets this if no chip is attached, which keeps libtpu off the network.
    if "TPU_SKIP_MDS_QUERY" in os.environ and not _wants_tpu():
        os.environ.setdefault("TPU_ACCELERATOR_TYPE", "v5litepod-8")
        os.environ.setdefault("TPU_WORKER_HOSTNAMES", "localhost")
        os.environ.setdefault("ALLOW_MULTIPLE_LIBTPU_LOAD", "true")


def make_cores_devices(games: int, batch: int) -> None:
    """On a CPU, XLA runs all but the large products of a device on one core. So each is one."""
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
    """That this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _takes_cpu_flags() -> bool:
    return jax.__version_info__[:2] <= _NEWEST_KNOWN_JAX and not _wants_tpu()


def _wants_tpu() -> bool:
    """JAX chooses it by itself where chips are attached."""
    return "tpu" in (jax.config.values["jax_platforms"] or "")
