"""The update rule: one that the settings choose, or any of optax's that a user gives."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.learn.config import LearnerConfig


def from_config(config: LearnerConfig) -> optax.GradientTransformationExtraArgs:
    def learning_rate(step: Any) -> Array:
        # It knows of no end, because a run's limits may be raised. The loop does the annealing.
        warmed = jnp.minimum(1, (step + 1) / (config.warmup_steps + 1.0))
        age = step / config.halving_steps if config.halving_steps else 0
        drops = sum(step >= drop for drop in config.drop_steps)
        return config.learning_rate * warmed / jnp.sqrt(1 + 3 * age) * config.drop_factor**drops

    def is_kernel(params: Any) -> Any:
        return jax.tree.map(lambda weights: weights.ndim > 1, params)

    if config.optimizer == "adamw":
        update = optax.adamw(learning_rate, weight_decay=config.weight_decay, mask=is_kernel)
    elif config.optimizer == "sgd":
        decay = optax.add_decayed_weights(config.weight_decay, mask=is_kernel)
        update = optax.chain(decay, optax.sgd(learning_rate, momentum=config.momentum or None))
    else:
        update = optax.contrib.muon(
            learning_rate,
            beta=0.9,
            weight_decay=config.weight_decay,
            muon_weight_dimension_numbers=lambda params: jax.tree.map(_as_matrix, params),
            consistent_rms=0.2,  # Makes its steps as long as Adam's.
        )
    longest = config.max_gradient_norm
    clip = optax.identity() if longest is None else optax.clip_by_global_norm(longest)
    return optax.chain(clip, update)


def _as_matrix(weights: Array) -> optax.contrib.MuonDimensionNumbers | None:
    """How Muon (Jordan et al. 2024) reads a kernel. Biases and output layers are left to Adam."""
    if weights.ndim < 2 or weights.shape[-1] < 4:
        return None
    return optax.contrib.MuonDimensionNumbers(tuple(range(weights.ndim - 1)), weights.ndim - 1)


def storable(optimizer: optax.GradientTransformation) -> optax.GradientTransformationExtraArgs:
    """The same optimiser with a list of plain arrays for its state, which a checkpoint can hold."""
    inner = optax.with_extra_args_support(optimizer)

    def is_key(leaf: Any) -> bool:
        return jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)

    def flattened(state: optax.OptState) -> list[Array]:
        leaves = map(jnp.asarray, jax.tree.leaves(state))
        return [jax.random.key_data(leaf) if is_key(leaf) else leaf for leaf in leaves]

    def update(gradients: Any, arrays: Any, params: Any = None, **extra: Any) -> tuple[Any, Any]:
        shapes, structure = jax.tree.flatten(jax.eval_shape(inner.init, params))
        leaves = [
            jax.random.wrap_key_data(array) if is_key(shape) else array
            for array, shape in zip(arrays, shapes, strict=True)
        ]
        updates, state = inner.update(
            gradients, jax.tree.unflatten(structure, leaves), params, **extra
        )
        return updates, flattened(state)

    return optax.GradientTransformationExtraArgs(
        lambda params: flattened(inner.init(params)), update
    )


def describe(optimizer: optax.GradientTransformation, params: Any) -> str:
    """Names an optimiser by the parts of its state, so that a resume can tell it from another."""

    def is_part(node: Any) -> bool:
        return type(node) is not tuple

    parts = jax.tree.leaves(jax.eval_shape(optimizer.init, params), is_leaf=is_part)
    return " + ".join(type(part).__name__ for part in parts)
