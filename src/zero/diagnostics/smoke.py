"""`zero tpu-smoke`: whether an accelerator computes what the CPU does."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.diagnostics.random_play import Environment
from zero.errors import ZeroError
from zero.go import Go
from zero.go.position import Position
from zero.models import load_model
from zero.nets.model import DEFAULT
from zero.nets.network import Network
from zero.runtime import devices
from zero.runtime.packing import pack
from zero.search.config import SearchConfig
from zero.search.driver import search
from zero.search.signature import arbitrary_view

GAMES = 128
SEARCHES = {
    "Gumbel search": SearchConfig(simulations=32, root_moves=16, score_weight=0),
    "PUCT search, 4 leaves a step": SearchConfig(
        algorithm="puct", simulations=32, leaves=4, score_weight=0
    ),
}
# Devices round exp and log differently, which can turn a close choice.
MOST_SEARCHES_APART = 0.05
# About four times what bfloat16 does to the shipped model on a CPU.
MOST_POLICY_MOVED, MOST_VALUE_ERROR = 0.03, 0.03


class Finding(NamedTuple):
    name: str
    detail: str
    is_good: bool

    def line(self) -> str:
        return f"{'ok' if self.is_good else 'FAILED':6}  {self.name}: {self.detail}"


def keep_the_cpu() -> None:
    """Call this before JAX starts, since JAX_PLATFORMS may name the accelerator alone."""
    named = jax.config.values["jax_platforms"]
    if named and "cpu" not in named:
        jax.config.update("jax_platforms", f"{named},cpu")


def require_agreement(found: list[Finding]) -> None:
    if failed := [each.name for each in found if not each.is_good]:
        raise ZeroError(
            f"the {accelerator().device_kind} and the CPU disagree: {'; '.join(failed)}"
        )


def accelerator() -> Any:
    devices.count()  # Starts the devices, or says why not.
    if devices.platform() == "cpu":
        raise ZeroError(
            "JAX found no TPU or GPU, and there is nothing to compare the CPU with. "
            "Zero needs its `tpu` or `cuda` extra, and JAX_PLATFORMS must not be cpu"
        )
    return jax.local_devices()[0]


def findings(device: Any) -> Iterator[Finding]:
    pair = device, jax.local_devices(backend="cpu")[0]

    def on_both(function: Callable[..., Any], *arguments: Any) -> list[Any]:
        return [_run_on(each, function, *arguments) for each in pair]

    yield _collective()
    for size in (19, 9):
        theirs, ours = on_both(_random_games, size)
        apart = _games_apart(theirs, ours)
        yield Finding(f"Rules, {size}x{size}", f"{apart} of {GAMES} games differ", not apart)
    positions = ours[0].position
    for name, config in SEARCHES.items():
        apart = _games_apart(*on_both(_visits, config, positions))
        detail = f"{apart} of {GAMES} trees differ"
        yield Finding(name, detail, bool(apart <= MOST_SEARCHES_APART * GAMES))
    model = load_model(DEFAULT)
    yield _compare_predictions(*on_both(_predict, model.network, model.variables, positions))


def _run_on(device: Any, function: Callable[..., Any], setting: Any, *arrays: Any) -> Any:
    """Traced afresh, since number types and layouts depend on the device."""
    with devices.targeting([device]), jax.default_device(device):
        program = jax.jit(lambda *arrays: function(setting, *arrays))
        return jax.device_get(program(*jax.device_get(arrays)))


def _collective() -> Finding:
    count = devices.count()
    add_up = devices.parallel(
        lambda one: jax.lax.psum(one + jax.lax.axis_index(devices.AXIS), devices.AXIS)
    )
    total = int(devices.first(add_up(devices.replicate(np.int32(1)))))
    is_right = total == sum(range(1, count + 1))
    return Finding("A sum over all devices", f"1 to {count} make {total}", is_right)


def _random_games(size: int) -> Any:
    """Some have ended and begun again. They come back through the replay window's packing."""
    game = Go(size)
    env = Environment.of(game)
    states, digest = env.play(env.begin(GAMES), steps=3 * size * size // 2)
    packed = pack((states, digest, jax.vmap(game.score)(states).astype(jnp.float16)))
    return jax.lax.optimization_barrier(packed).unpack()


def _visits(config: SearchConfig, positions: Position) -> Array:
    evaluate = jax.vmap(arbitrary_view)
    return search(evaluate, positions, jax.random.key(0), config, explore=False).visits


def _predict(network: Network, variables: Any, positions: Position) -> tuple[Array, Array]:
    logits, value, *_ = network.evaluate(variables, positions)
    return jax.nn.softmax(logits), value


def _compare_predictions(theirs: Any, ours: Any) -> Finding:
    moved = np.abs(theirs[0] - ours[0]).sum(axis=1).mean() / 2
    error = np.abs(theirs[1] - ours[1]).mean()
    detail = f"on average {moved:.2%} of the policy moves, and the value by {error:.4f}"
    is_good = moved <= MOST_POLICY_MOVED and error <= MOST_VALUE_ERROR
    return Finding("The network in bfloat16", detail, bool(is_good))


def _games_apart(theirs: Any, ours: Any) -> int:
    pairs = zip(jax.tree.leaves(theirs), jax.tree.leaves(ours), strict=True)
    return np.any([(a != b).reshape(GAMES, -1).any(axis=1) for a, b in pairs], axis=0).sum()
