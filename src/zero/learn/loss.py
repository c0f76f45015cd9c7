"""The loss: a weighted sum over the network's heads. B is the batch.

With the paper's presets it is the paper's equation 1: l = (z - v)^2 - pi . log p + c ||theta||^2.
"""

from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.errors import ZeroError
from zero.nets.head import Example, Head
from zero.nets.prediction import Prediction

Terms = dict[str, tuple[float, Array]]  # each term's weight, and its value


def head_terms(
    heads: Iterable[Head], prediction: Prediction, examples: Example, symmetries: Array | None
) -> tuple[Terms, dict[str, Array]]:
    """Each head's mean loss, and its metrics. The network saw the boards under `symmetries`."""
    terms, metrics = {}, {}
    for head in heads:
        targets, is_known = _known(jax.vmap(head.target)(examples))
        if symmetries is not None and head.symmetry is not None:
            targets = jax.vmap(head.symmetry)(targets, symmetries)
        losses = _per_example(head.name, head.loss(prediction, targets), len(is_known))
        terms[head.name] = head.weight, _mean(examples.weight * losses, is_known)
        for name, values in (head.metrics(prediction, targets) if head.metrics else {}).items():
            metrics[name] = _mean(_per_example(name, values, len(is_known)), is_known)
    return terms, metrics


def total_loss(
    terms: Terms, sown: dict[str, Array], theta: Any, c: float
) -> tuple[Array, dict[str, Array]]:
    """Adds what the module sowed in "losses", and c ||theta||^2. It also reports every term."""
    terms = terms | ({"l2": (c, optax.tree.norm(theta, squared=True))} if c else {})
    if clashes := terms.keys() & sown.keys():
        raise ZeroError(f"the network sows a loss named {clashes.pop()}, which is a head's name")
    terms |= {name: (1.0, loss) for name, loss in sown.items()}
    loss = jnp.sum(jnp.stack([weight * term for weight, term in terms.values()]))
    return loss, {"loss": loss} | {f"{name}_loss": term for name, (_, term) in terms.items()}


def _known(targets: Any) -> tuple[Any, Array]:
    """Which examples have their target, bool[B]. The others get zeros, for a finite gradient."""
    gaps = [jnp.isnan(part).reshape(len(part), -1).any(axis=1) for part in jax.tree.leaves(targets)]
    filled = jax.tree.map(lambda part: jnp.where(jnp.isnan(part), False, part), targets)
    return filled, ~jnp.stack(gaps).any(axis=0)


def _per_example(name: str, values: Array, batch: int) -> Array:
    if jnp.shape(values)[:1] != (batch,):
        raise ZeroError(
            f"{name} must give a value for each of the batch's {batch} examples, "
            f"but its shape is {jnp.shape(values)}"
        )
    return values.reshape(batch, -1).mean(axis=1)


def _mean(values: Array, is_known: Array) -> Array:
    """Over the examples that have the target, or 0 if none has."""
    return jnp.sum(values, where=is_known) / jnp.maximum(1, jnp.sum(is_known))
