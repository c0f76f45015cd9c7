"""Communication among the hosts of a pod, which run one program over all of their devices.

`gather`, `exchange` and `together` are collectives: every host must call them, in the same order.
A single machine is a pod of one host, on which they cost nothing.
"""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from zero.errors import ZeroError
from zero.runtime import devices
from zero.runtime.devices import Tree

_MESSAGE_BYTES = 2048  # The length is fixed, so that one compiled program carries every message.
MAX_ERROR_CHARACTERS = 340  # It must fit a message, where a character takes up to six bytes.


def count() -> int:
    return jax.process_count()


def index() -> int:
    return jax.process_index()


def is_leader() -> bool:
    """The leader writes the files that all hosts share. A restart may choose another machine."""
    return index() == 0


def own_part(whole: Tree) -> Tree:
    """Returns this host's part of arrays that are split along their first axis."""
    return jax.tree.map(lambda leaf: np.split(leaf, count())[index()], whole)


def gather(sharded: Tree) -> Tree:
    """Like `devices.gather`, but collects from the devices of every host."""
    if count() == 1:
        return devices.gather(sharded)
    return jax.tree.map(np.concatenate, devices.first(_all_gather()(sharded)))


@functools.cache
def _all_gather() -> Callable[[Any], Any]:
    return devices.parallel(lambda tree: jax.lax.all_gather(tree, devices.AXIS))


def exchange(message: Any) -> list[Any]:
    """Sends a short JSON message to all hosts, and returns every host's, the leader's first."""
    if count() == 1:
        return [message]
    text = json.dumps(message, ensure_ascii=False).encode(errors="replace").ljust(_MESSAGE_BYTES)
    rows = gather(devices.replicate(np.frombuffer(text, np.uint8)[None]))
    return [json.loads(row.tobytes()) for row in rows[:: jax.local_device_count()]]


@contextlib.contextmanager
def together() -> Iterator[None]:
    """Waits for every host to end this block, and fails on all of them if it fails on one.

    The block is for a host's own work, such as its files. It must not call a collective.
    """
    if count() == 1:
        yield
        return
    try:
        yield
    except (ZeroError, OSError) as error:
        exchange(str(error)[:MAX_ERROR_CHARACTERS])
        raise ZeroError(str(error)) from error
    for host, cause in enumerate(exchange(None)):
        if cause is not None:
            raise ZeroError(f"on host {host}: {cause}")
