"""The devices, and the only calls of `pmap`.

Arrays that live on the devices have a leading device axis. *Replicated* ones hold the same
value on each; *sharded* ones hold a part each. On a pod that axis spans this host's devices,
while a program and its collectives span every host's.
"""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import psutil
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from zero.errors import ZeroError

AXIS = "devices"
NUMBER = jax.ShapeDtypeStruct((), np.int32)  # the shape of a `number` on one device
REAL = jax.ShapeDtypeStruct((), np.float32)
Tree = TypeVar("Tree")


_TARGET: contextvars.ContextVar[Sequence[Any] | None] = contextvars.ContextVar("to", default=None)
_IMITATED: contextvars.ContextVar[str | None] = contextvars.ContextVar("as", default=None)


@contextlib.contextmanager
def targeting(absent: Sequence[Any]) -> Iterator[None]:
    """Programs made in this block are for these devices, which needn't be attached to compile."""
    token = _TARGET.set(absent)
    try:
        yield
    finally:
        _TARGET.reset(token)


@contextlib.contextmanager
def imitating(platform: str) -> Iterator[None]:
    """Programs made in this block take that platform's precision and paths, wherever they run."""
    token = _IMITATED.set(platform)
    try:
        yield
    finally:
        _IMITATED.reset(token)


def platform() -> str:
    absent = _TARGET.get()
    return _IMITATED.get() or (absent[0].platform if absent else jax.default_backend())


def count() -> int:
    """Over all hosts."""
    if absent := _TARGET.get():
        return len(absent)
    try:
        return jax.device_count()
    except RuntimeError as error:
        raise ZeroError(f"JAX found no usable device: {error}") from error


def share_of(name: str, total: int) -> int:
    """One device's share of the setting `name`."""
    if total % count():
        raise ZeroError(f"{name} is {total}, which {count()} devices don't divide evenly")
    return total // count()


def describe() -> str:
    kind, hosts = f"{count()} x {jax.local_devices()[0].device_kind}", jax.process_count()
    return kind if hosts == 1 else f"{kind}, as host {jax.process_index()} of {hosts}"


def compute_dtype() -> Any:
    """What networks multiply in. A CPU gains nothing from bfloat16."""
    return jnp.float32 if platform() == "cpu" else jnp.bfloat16


def require_memory(needs: dict[str, int]) -> None:
    """Refuses work that can't fit. `needs` gives the bytes of each part, over all devices."""
    if _TARGET.get():
        return  # For absent devices, the compiler reports what doesn't fit.
    if jax.default_backend() == "cpu":
        limit = psutil.virtual_memory().available
    else:
        limit = sum(device.memory_stats()["bytes_limit"] for device in jax.local_devices())
    limit *= jax.process_count()
    if sum(needs.values()) > limit:
        parts = ", ".join(f"{size / 1e9:,.1f} GB for {part}" for part, size in needs.items())
        raise ZeroError(f"not enough memory: there is {limit / 1e9:,.1f} GB, but it takes {parts}")


def size_in_bytes(tree: Any) -> int:
    """Of arrays, or of shapes from `jax.eval_shape`."""
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))


def parallel(function: Callable[..., Any], donate: tuple[int, ...] = ()) -> Callable[..., Any]:
    """Runs `function` on every device at once. Donated arguments are updated in place."""
    return jax.pmap(function, axis_name=AXIS, donate_argnums=donate, devices=_TARGET.get())


def program(donate: tuple[int, ...] = ()) -> Callable[[Callable[..., Any]], Any]:
    """Makes a frozen dataclass's method `parallel`. Equal instances share one compiled program."""

    def decorate(method: Callable[..., Any]) -> property:
        def bound(owner: Any) -> Callable[..., Any]:
            return _shared(method, owner, donate, (platform(), *(_TARGET.get() or ())))

        return property(bound, doc=method.__doc__)

    return decorate


@functools.lru_cache
def _shared(
    method: Callable[..., Any], owner: Any, donate: tuple[int, ...], target: tuple[Any, ...]
) -> Callable[..., Any]:
    return parallel(method.__get__(owner), donate)


class Call(NamedTuple):
    """A `parallel` program, and the shapes of one device's arguments."""

    program: Any
    shapes: tuple[Any, ...]

    def lower(self) -> Any:
        """Once this is compiled, calls of the program with such arguments start at once."""
        return self.program.lower(*self._arguments())

    def lower_for(self, platform: str) -> Any:
        """For a platform such as "tpu" or "cuda", whose compiler needn't be installed."""
        return jax.jit(self.program).trace(*self._arguments()).lower(lowering_platforms=(platform,))

    def _arguments(self) -> Any:
        local = _TARGET.get() or jax.local_devices()

        def on_each(one: Any) -> jax.ShapeDtypeStruct:
            return jax.ShapeDtypeStruct((len(local), *one.shape), one.dtype, sharding=_split(local))

        return jax.tree.map(on_each, self.shapes)


def device_key(key: Array) -> Array:
    """Inside `parallel`: a different key on each device."""
    return jax.random.fold_in(key, jax.lax.axis_index(AXIS))


def _split(over: Sequence[Any]) -> NamedSharding:
    return NamedSharding(Mesh(np.array(over), (AXIS,)), PartitionSpec(AXIS))


def _put(stacked: np.ndarray) -> Array:
    return jax.device_put(stacked, _split(jax.local_devices()))


def number(value: int) -> Any:
    """An int32 on every device."""
    return replicate(np.int32(value))


def replicate(tree: Tree) -> Tree:
    return jax.tree.map(lambda leaf: _put(np.stack([leaf] * jax.local_device_count())), tree)


def zeros(shapes: Tree) -> Tree:
    """Arrays of these shapes on each device. They never pass through the host's memory."""
    local = jax.local_devices()
    return jax.tree.map(
        lambda one: jnp.zeros((len(local), *one.shape), one.dtype, device=_split(local)), shapes
    )


def first(tree: Tree) -> Tree:
    """The first device's part, copied to the host: the value of a replicated tree."""
    parts = jax.device_get(jax.tree.map(lambda leaf: leaf.addressable_data(0), tree))
    return jax.tree.map(lambda part: np.array(part)[0], parts)


def shard(tree: Tree, axis: int = 0) -> Tree:
    """Splits host arrays along `axis`, a part to each of this host's devices."""
    parts = jax.local_device_count()
    return jax.tree.map(lambda leaf: _put(np.stack(np.split(leaf, parts, axis))), tree)


def gather(tree: Tree, axis: int = 0) -> Tree:
    """Undoes `shard`. What is stored this way doesn't depend on the number of devices."""
    return jax.tree.map(lambda leaf: np.concatenate(leaf, axis), jax.device_get(tree))
