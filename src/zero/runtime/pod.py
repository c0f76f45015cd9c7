"""Joining a pod through `jax.distributed`, and leaving one that has broken."""

import atexit
import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import jax

from zero.errors import ZeroError
from zero.runtime import devices, hosts

_VARIABLES = ("ZERO_COORDINATOR", "ZERO_HOSTS", "ZERO_HOST")
_OUT_OF_MEMORY = "RESOURCE_EXHAUSTED"


@contextlib.contextmanager
def joined() -> Iterator[None]:
    """Joins this machine's pod, if it has one. That must come before JAX computes anything."""
    if not jax.distributed.is_initialized():
        _join()
    devices.count()  # Starts the devices, or says why not.
    if hosts.count() == 1:
        try:
            yield
        except jax.errors.JaxRuntimeError as error:
            if _OUT_OF_MEMORY not in str(error):
                raise
            raise _explained(error) from error
        return
    if not jax.distributed.is_initialized():
        raise ZeroError(
            f"this is one of {hosts.count()} hosts, but it couldn't join the others; "
            "call jax.distributed.initialize() before anything else uses JAX"
        )
    try:
        hosts.exchange(None)  # Only the first collective is impatient, so it comes at once.
        yield
    except ZeroError:  # All hosts have it, from `hosts.together`, and so leave in good order.
        raise
    except Exception as error:
        atexit.register(_exit_alone)
        if isinstance(error, jax.errors.JaxRuntimeError):
            raise _explained(error) from error
        raise


def _explained(error: Exception) -> ZeroError:
    advice = "the pod broke; start the same command on every host to resume"
    if _OUT_OF_MEMORY in str(error):
        advice = (
            "the devices ran out of memory; lower selfplay.games, learner.batch_size or "
            "replay.positions, in a new run. For a TPU, `zero tpu-check` finds values that fit"
        )
    return ZeroError(f"{advice} ({str(error).splitlines()[0]})")


def _exit_alone() -> None:
    """Forestalls JAX, which at exit would wait minutes for hosts that are dead or stuck."""
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(1)


def _join() -> None:
    if any(name in os.environ for name in _VARIABLES):
        _join_named(*(os.environ.get(name, "") for name in _VARIABLES))
    elif "tpu" in (jax.config.values["jax_platforms"] or ""):
        # JAX asks the metadata server only if it finds chips attached.
        # A lone TPU may have no slice to join, or be in use already. `joined` catches the rest.
        with contextlib.suppress(ValueError, RuntimeError):
            _initialize()


def _initialize(*arguments: Any, **options: Any) -> None:
    jax.config.update("jax_enable_preemption_service", False)  # It would take SIGTERM for itself.
    jax.distributed.initialize(*arguments, **options)


def _join_named(coordinator: str, count: str, index: str) -> None:
    address = re.fullmatch(r"(\S+):([0-9]{1,5})", coordinator)
    if not address or not 0 < int(address[2]) < 2**16:
        raise ZeroError(f"ZERO_COORDINATOR must be host 0's ADDRESS:PORT, not {coordinator!r}")
    if not (count.isdecimal() and index.isdecimal() and int(index) < int(count)):
        raise ZeroError(
            "ZERO_HOSTS must count the hosts and ZERO_HOST number this one from 0, "
            f"but they are {count!r} and {index!r}"
        )
    is_loopback = re.fullmatch(r"localhost|127(\.[0-9]+){3}|\[::1\]", address[1])
    try:
        _initialize(
            coordinator,
            int(count),
            int(index),
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator if is_loopback else None,
        )
    except RuntimeError as error:
        raise ZeroError(f"can't join the pod at {coordinator}: {error}") from error
    if is_loopback:
        _bind_cpu_collectives(address[1].strip("[]"))


def _bind_cpu_collectives(address: str) -> None:
    """Gloo would listen on the address of the machine's name, and JAX has no setting for that."""
    from jax._src import distributed, xla_bridge
    from jax._src.lib import _jax

    def make_client() -> object:
        client = distributed.global_state.client
        return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(client, hostname=address))

    xla_bridge.register_backend_factory("cpu", make_client, fail_quietly=False)
