"""A Flax module together with its input: positions in, predictions out."""

import dataclasses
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
from zero.nets.config import NETWORKS_OF_2016, NetworkConfig
from zero.nets.convolutional import PolicyNet, ValueNet
from zero.nets.paper import PaperNet
from zero.nets.patterns import PatternPolicy, pattern_planes
from zero.nets.planes import input_planes
from zero.nets.planes_2016 import planes_2016
from zero.nets.prediction import Prediction, for_search
from zero.nets.resnet import ResNet
from zero.runtime import devices

Variables = dict[str, Any]  # Flax's collections: "params", and "batch_stats" where there are any

_MODULES: dict[str, Any] = {"pooled": ResNet, "2016-policy": PolicyNet, "2016-value": ValueNet}
_PATTERNS = ("2016-rollout", "2016-tree")


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Network:
    config: NetworkConfig
    custom: nn.Module | None = None  # a user's module, in the place of the ResNet

    @property
    def name(self) -> str | None:
        """The class of a custom module. Files store this, never the code."""
        return None if self.custom is None else type(self.custom).__name__

    @property
    def module(self) -> nn.Module:
        name = self.config.architecture
        if self.custom is not None:
            return self.custom
        if name in _PATTERNS:
            return PatternPolicy(for_tree=name == "2016-tree")
        return _MODULES.get(name, PaperNet)(self.config, devices.compute_dtype())

    @jax.named_scope("rules")
    def planes(self, positions: Position) -> Array:
        """A batch of B positions to [B, size, size, C]."""
        name = self.config.architecture
        if name in _PATTERNS:
            return jax.vmap(lambda each: pattern_planes(each, name == "2016-tree"))(positions)
        if name in NETWORKS_OF_2016:
            return planes_2016(positions)
        return jax.vmap(lambda position: input_planes(position, self.config))(positions)

    def _inputs(self, planes: Array) -> tuple[Array, ...]:
        is_resnet = isinstance(self.module, ResNet)
        return (planes, planes[:, 0, 0, -2] * planes.shape[1]) if is_resnet else (planes,)

    def _blank_planes(self, size: int, batch: int) -> Array:
        empty = jax.eval_shape(jax.vmap(Go(size).init, axis_size=batch))
        return jnp.zeros_like(jax.eval_shape(self.planes, empty.position))

    def init(self, key: Array, size: int) -> Variables:
        planes = self._blank_planes(size, batch=2)
        prediction, variables = self.module.init_with_output(
            key, *self._inputs(planes), train=False
        )
        _check_outputs(prediction, batch=len(planes), size=size)
        return dict(variables)

    def check_weights(self, variables: Variables, size: int) -> None:
        """Stored weights must be the ones that this module reads on a board of this size."""
        expected = _shapes(jax.eval_shape(lambda: self.init(jax.random.key(0), size)))
        found = _shapes(variables)
        for name in sorted(expected.keys() | found.keys()):
            if found.get(name) != expected.get(name):
                raise ZeroError(
                    f"the weights don't fit the network on {size}x{size}: {name} is "
                    f"{found.get(name, 'absent')}, but should be {expected.get(name, 'absent')}"
                )

    def predict(self, variables: Variables, positions: Position) -> Prediction:
        return self.read(variables, self.planes(positions))

    @jax.named_scope("network")
    def read(self, variables: Variables, planes: Array) -> Prediction:
        return _as_float32(self.module.apply(variables, *self._inputs(planes), train=False))

    def predict_turned(
        self, variables: Variables, positions: Position, symmetries: Array
    ) -> Prediction:
        """Shows the network each board under its symmetry, int32[B], and turns the answer back."""
        grids, back = jax.vmap(symmetry.transform_grid), symmetry.inverse(symmetries)
        planes = grids(self.planes(positions), symmetries)
        seen = self.read(variables, planes)
        ownership = seen.ownership_logits
        return seen.replace(
            policy_logits=jax.vmap(symmetry.transform_policy)(seen.policy_logits, back),
            ownership_logits=None if ownership is None else grids(ownership, back),
        )

    def predictor(self, variables: Variables) -> jax.tree_util.Partial:
        """`predict_turned` with these weights, as a pytree that can be passed through `jit`."""
        return jax.tree_util.Partial(Network.predict_turned, self, variables)

    def evaluate(self, variables: Variables, positions: Position) -> tuple[Array, ...]:
        return for_search(self.predict(variables, positions))

    def evaluator(self, variables: Variables) -> jax.tree_util.Partial:
        """`evaluate` with these weights, as a pytree that can be passed through `jit`."""
        return jax.tree_util.Partial(Network.evaluate, self, variables)

    def ownership(self, variables: Variables, positions: Position) -> Array:
        """[B, size, size], for the mover. All is in doubt for a network with no such head."""
        logits, size = self.predict(variables, positions).ownership_logits, positions.size
        return jnp.zeros((len(positions.moves), size, size)) if logits is None else jnp.tanh(logits)

    def flops(self, size: int) -> int:
        """Of one evaluation, with plain convolutions."""
        variables = jax.eval_shape(lambda: self.init(jax.random.key(0), size))
        planes = jax.eval_shape(lambda: self._blank_planes(size, batch=1))
        return flops.count(jax.make_jaxpr(self.read)(variables, planes).jaxpr)

    def train_on(
        self, variables: Variables, planes: Array, key: Array
    ) -> tuple[Prediction, Variables]:
        """A prediction in training mode, and the batch statistics that it updated."""
        prediction, updated = self.module.apply(
            variables,
            *self._inputs(planes),
            train=True,
            mutable=["batch_stats"],
            rngs={"dropout": key},
        )
        return _as_float32(prediction), dict(updated)


def _as_float32(prediction: Any) -> Prediction:
    return jax.tree.map(lambda output: output.astype(jnp.float32), prediction)


def _shapes(variables: Variables) -> dict[str, tuple[int, ...]]:
    flat = traverse_util.flatten_dict(variables, sep="/")
    return {name: leaf.shape for name, leaf in flat.items()}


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
