"""The loss: AlphaGo Zero's, with KataGo's ownership and score for a network that has them.

In the paper's presets it is the paper's equation 1: l = (z - v)^2 - pi . log p + c ||theta||^2.
"""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.nets.prediction import Prediction
from zero.train.config import LearnerConfig
from zero.train.examples import Examples


def loss_and_metrics(
    prediction: Prediction,
    examples: Examples,
    theta: Any,
    config: LearnerConfig,
    has_policy: bool = True,
) -> tuple[Array, dict[str, Array]]:
    """Each is a mean over the batch. `theta` is the network's parameters."""
    # Illegal moves are masked in play, so the network needn't spend itself on learning them.
    moves = examples.legal if config.legal_only else jnp.ones_like(examples.legal)
    log_p = jnp.where(moves, jax.nn.log_softmax(prediction.policy_logits, where=moves), 0)
    share = config.search_value_share
    z = (1 - share) * examples.result + share * examples.later_value
    if config.value_loss == "squared":
        value = (z - prediction.value) ** 2
    else:
        value = _outcome_loss(prediction.value_logit, z)
    weight = 1 if examples.policy_weight is None else examples.policy_weight
    terms, entropies = {}, {}
    if has_policy:
        terms["policy"] = (1.0, -jnp.mean(weight * jnp.sum(examples.policy * log_p, axis=-1)))
        entropies = {
            "policy_entropy": -jnp.sum(jnp.exp(log_p) * log_p, axis=-1).mean(),
            "search_entropy": jnp.sum(jax.scipy.special.entr(examples.policy), axis=-1).mean(),
        }
    terms["value"] = (config.value_weight, _mean(value, examples.has_result))
    if prediction.later_logits is not None and examples.later_moves is not None:
        later = optax.softmax_cross_entropy(prediction.later_logits, examples.later_moves)
        terms["later_moves"] = (1.0, later.sum(axis=1).mean())
    if config.l2:
        terms["l2"] = (config.l2, optax.tree.norm(theta, squared=True))
    if prediction.ownership_logits is not None:
        ownership = _outcome_loss(prediction.ownership_logits, examples.ownership).mean(axis=(1, 2))
        terms["ownership"] = (config.ownership_weight, _mean(ownership, examples.has_count))
    if prediction.score is not None:
        # In board widths, so that one weight suits every size.
        error = (prediction.score - examples.score) / examples.planes.shape[1]
        terms["score"] = (config.score_weight, _mean(optax.huber_loss(error), examples.has_count))

    loss = jnp.sum(jnp.stack([weight * term for weight, term in terms.values()]))
    value_errors = (prediction.value - examples.result) ** 2
    return loss, {
        "loss": loss,
        **{f"{name}_loss": term for name, (_, term) in terms.items()},
        **entropies,
        "value_error_trained": _mean(value_errors, examples.has_result),
    }


def _outcome_loss(logits: Array, target: Array) -> Array:
    """Cross-entropy of tanh(logits) against a target in [-1, 1], both read as win chances."""
    return optax.sigmoid_binary_cross_entropy(2 * logits, (1 + target) / 2)


def _mean(losses: Array, has_target: Array | None) -> Array:
    """Over the examples that have the target, or 0 if none has."""
    if has_target is None:
        return losses.mean()
    return jnp.sum(losses, where=has_target) / jnp.maximum(1, jnp.sum(has_target))
