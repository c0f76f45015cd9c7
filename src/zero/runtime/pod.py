"""Joins a pod through `jax.distributed`, and exits promptly if one of its hosts fails."""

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
    """Joins this machine's pod, if it has one. Call it before JAX computes anything."""
    if not jax.distributed.is_initialized():
        _join()
    devices.count()  # This starts the devices, or raises an error that says why it can't.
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
        hosts.exchange(None)  # The first collective has a short timeout, so run it right away.
        yield
    except ZeroError:  # `hosts.together` raised it on every host, so all can exit normally.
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
    """Exits before JAX's own exit handler, which would wait minutes for dead or stuck hosts."""
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(1)


def _join() -> None:
    if any(name in os.environ for name in _VARIABLES):
        _join_named(*(os.environ.get(name, "") for name in _VARIABLES))
    elif "tpu" in (jax.config.values["jax_platforms"] or ""):
        # JAX asks the metadata server only if it finds chips attached.
        # A single TPU may have no slice to join, or be in use already, so errors are ignored here.
        # If this host did need to join, `joined` reports that.
        with contextlib.suppress(ValueError, RuntimeError):
            _initialize()


def _initialize(*arguments: Any, **options: Any) -> None:
    jax.config.update("jax_enable_preemption_service", False)  # It would intercept SIGTERM.
    jax.distributed.initialize(*arguments, **options)


def _join_named(coordinator: str, count: str, index: str) -> None:
    address = re.fullmatch(r"(\S+):([0-9]{1,5})", coordinator)
    if not address or not 0 < int(address[2]) < 2**16:
        raise ZeroError(f"ZERO_COORDINATOR must be host 0's ADDRESS:PORT, not {coordinator!r}")
    if not (count.isdecimal() and index.isdecimal() and int(index) < int(count)):
        raise ZeroError(
            "ZERO_HOSTS must be the number of hosts and ZERO_HOST this host's index from 0, "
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
    """Keeps a loopback pod's CPU collectives off the network.

    Gloo listens on the address of the machine's host name, and JAX has no public setting for that.
    """
    from jax._src import distributed, xla_bridge
    from jax._src.lib import _jax

    def make_client() -> object:
        client = distributed.global_state.client
        return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(client, hostname=address))

    xla_bridge.register_backend_factory("cpu", make_client, fail_quietly=False)
