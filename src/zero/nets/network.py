"""A Flax module with its input encoding: positions in, predictions out. B is the batch."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import traverse_util
from jax import Array

from zero.errors import ZeroError
from zero.go import Go, symmetry
from zero.go.position import Position
from zero.nets import flops
from zero.nets.config import NetworkConfig
from zero.nets.head import Head
from zero.nets.planes import input_planes
from zero.nets.prediction import Prediction, for_search
from zero.runtime import devices

Variables = dict[str, Any]  # Flax's collections: "params", and "batch_stats" where there are any
Inputs = tuple[Array, ...]  # planes [B, size, size, C], and then any global features [B, ...]

SOWN = ("losses", "intermediates")  # Collections that a call fills. They hold no weights.


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Network:
    """`module(planes, train)` returns a `Prediction`.

    `encode` turns one position into planes, [size, size, C]. If it returns `(planes, globals)`,
    the module is called as `module(planes, globals, train)`. With no `encode`, the module reads
    the planes that `config` chooses. `heads` are trained beside the standard ones, or in the place
    of one with the same name.
    """

    module: nn.Module = dataclasses.field(hash=False)
    _: dataclasses.KW_ONLY
    encode: Callable[[Position], Array | Inputs] | None = None
    heads: Sequence[Head] = dataclasses.field(default=(), hash=False)
    name: str | None = None  # Files store this for a user's network, and never its code.

    # The rest is set when the network is built for a run or a model.
    config: NetworkConfig = dataclasses.field(default_factory=NetworkConfig)
    fits_any_board: bool = True
    has_policy: bool = True
    has_value: bool = True
    takes_dtype: bool = False  # The module's `dtype` field follows the device.
    # The moves of a position that it learns to choose, bool[actions], if not all of them.
    taught_moves: Callable[[Position], Array] | None = None
    starts_from: tuple[str, ...] = ()  # Other architectures whose first layers are the same.

    @jax.named_scope("rules")
    def inputs(self, positions: Position) -> Inputs:
        encode = self.encode or functools.partial(input_planes, config=self.config)
        encoded = jax.vmap(encode)(positions)
        parts = encoded if isinstance(encoded, tuple) else (encoded,)
        return tuple(part.astype(jnp.float32) for part in parts)

    def input_shapes(self, size: int, batch: int) -> Any:
        inputs = _position_inputs(self, size)
        return tuple(jax.ShapeDtypeStruct((batch, *part.shape[1:]), part.dtype) for part in inputs)

    def init(self, key: Array, size: int) -> Variables:
        inputs = jax.tree.map(jnp.zeros_like, self.input_shapes(size, batch=2))
        try:
            prediction, variables = self._on_device().init_with_output(
                key, *inputs, train=False, mutable=nn.DenyList(SOWN)
            )
        except Exception as error:
            if self.name is None:
                raise
            shapes, cause = [part.shape for part in inputs], str(error).partition("\n")[0]
            raise ZeroError(
                f"the network {self.name} fails on inputs {shapes}: {type(error).__name__}: {cause}"
            ) from error
        _check_outputs(prediction, batch=2, size=size)
        return dict(variables)

    def shapes(self, size: int) -> Variables:
        """Of the variables for a board of this size."""
        return _variable_shapes(self, size)

    def check_weights(self, variables: Variables, size: int) -> None:
        """Refuses weights other than those that the module reads on a board of this size."""
        expected, found = shapes_by_name(self.shapes(size)), shapes_by_name(variables)
        for name in sorted(expected.keys() | found.keys()):
            if found.get(name) != expected.get(name):
                raise ZeroError(
                    f"the weights don't fit the network on {size}x{size}: {name} is "
                    f"{found.get(name, 'absent')}, but should be {expected.get(name, 'absent')}"
                )

    def has_same_weights(self, size: int, other_size: int) -> bool:
        """Whether one set of weights serves both boards."""
        try:
            return shapes_by_name(self.shapes(size)) == shapes_by_name(self.shapes(other_size))
        except ZeroError:
            return False

    def flops(self, size: int) -> int:
        """Of one evaluation, with plain convolutions."""
        return _flops(self, size)

    @jax.named_scope("network")
    def apply(self, variables: Variables, inputs: Inputs) -> Prediction:
        return _as_float32(self._on_device().apply(variables, *inputs, train=False))

    def apply_in_training(
        self, variables: Variables, inputs: Inputs, key: Array
    ) -> tuple[Prediction, Variables, dict[str, Array]]:
        """Also returns the updated batch statistics, and the mean of each loss that was sown."""
        prediction, updated = self._on_device().apply(
            variables, *inputs, train=True, mutable=["batch_stats", "losses"], rngs={"dropout": key}
        )
        statistics = dict(updated)
        sown = traverse_util.flatten_dict(statistics.pop("losses", {}), sep="/")
        losses = {
            name: jnp.sum(jnp.stack([jnp.mean(value) for value in jax.tree.leaves(values)]))
            for name, values in sown.items()
        }
        return _as_float32(prediction), statistics, _as_float32(losses)

    def predict(self, variables: Variables, positions: Position) -> Prediction:
        return self.apply(variables, self.inputs(positions))

    def predict_turned(
        self, variables: Variables, positions: Position, symmetries: Array
    ) -> Prediction:
        """Shows the network each board under its symmetry, int32[B], and turns the answer back."""
        seen = self.predict(variables, jax.vmap(symmetry.transform_position)(positions, symmetries))
        back, ownership = symmetry.inverse(symmetries), seen.ownership_logits
        if ownership is not None:
            ownership = jax.vmap(symmetry.transform_grid)(ownership, back)
        policy = jax.vmap(symmetry.transform_policy)(seen.policy_logits, back)
        return Prediction(policy, seen.value_logit, ownership, seen.score)

    def predictor(self, variables: Variables) -> jax.tree_util.Partial:
        """`predict_turned` with these weights, as a pytree that can be passed through `jit`."""
        return jax.tree_util.Partial(Network.predict_turned, self, variables)

    def evaluate(self, variables: Variables, positions: Position) -> tuple[Array, ...]:
        return for_search(self.predict(variables, positions))

    def evaluator(self, variables: Variables) -> jax.tree_util.Partial:
        """`evaluate` with these weights, as a pytree that can be passed through `jit`."""
        return jax.tree_util.Partial(Network.evaluate, self, variables)

    def _on_device(self) -> nn.Module:
        return self.module.clone(dtype=devices.compute_dtype()) if self.takes_dtype else self.module


def shapes_by_name(variables: Variables) -> dict[str, tuple[int, ...]]:
    flat = traverse_util.flatten_dict(variables, sep="/")
    return {name: leaf.shape for name, leaf in flat.items()}


# Tracing takes a good part of a second, so each of these three is done once.
@functools.lru_cache
def _position_inputs(network: Network, size: int) -> Inputs:
    position = jax.eval_shape(Go(size).init).position
    batch = jax.tree.map(lambda one: jax.ShapeDtypeStruct((1, *one.shape), one.dtype), position)
    return jax.eval_shape(network.inputs, batch)


@functools.lru_cache
def _variable_shapes(network: Network, size: int) -> Variables:
    return jax.eval_shape(lambda: network.init(jax.random.key(0), size))


@functools.lru_cache
def _flops(network: Network, size: int) -> int:
    inputs = network.input_shapes(size, batch=1)
    return flops.count(jax.make_jaxpr(network.apply)(network.shapes(size), inputs).jaxpr)


def _as_float32(outputs: Any) -> Any:
    return jax.tree.map(lambda output: output.astype(jnp.float32), outputs)


def _check_outputs(prediction: Any, batch: int, size: int) -> None:
    if not isinstance(prediction, Prediction):
        raise ZeroError(f"a network must return a zero.Prediction, not {type(prediction).__name__}")
    shapes = {
        "policy_logits": (batch, size * size + 1),
        "value_logit": (batch,),
        "ownership_logits": (batch, size, size),
        "score": (batch,),
    }
    for name, shape in shapes.items():
        output = getattr(prediction, name)
        if output is not None and output.shape != shape:
            raise ZeroError(
                f"for {batch} positions on {size}x{size}, the network's {name} must be {shape}, "
                f"not {output.shape}"
            )
