"""The loss: AlphaGo Zero's policy and value terms, with KataGo's ownership and score."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.nets.prediction import Prediction
from zero.train.config import LearnerConfig
from zero.train.examples import Examples


def _outcome_loss(logits: Array, target: Array) -> Array:
    """Cross-entropy of tanh(logits) against a target in [-1, 1], both read as win chances."""
    return optax.sigmoid_binary_cross_entropy(2 * logits, (1 + target) / 2).mean()


def loss_and_metrics(
    prediction: Prediction, examples: Examples, config: LearnerConfig
) -> tuple[Array, dict[str, Array]]:
    """Each is a mean over the batch."""
    # Illegal moves are masked in play, so the network needn't spend itself on learning them.
    log_policy = jax.nn.log_softmax(prediction.policy_logits, where=examples.legal)
    log_policy = jnp.where(examples.legal, log_policy, 0)
    share = config.search_value_share
    value_target = (1 - share) * examples.result + share * examples.later_value
    terms = {
        "policy": (1.0, -jnp.sum(examples.policy * log_policy, axis=-1).mean()),
        "value": (config.value_weight, _outcome_loss(prediction.value_logit, value_target)),
    }
    if prediction.ownership_logits is not None:
        ownership = _outcome_loss(prediction.ownership_logits, examples.ownership)
        terms["ownership"] = (config.ownership_weight, ownership)
    if prediction.score is not None:
        # In board widths, so that one weight suits every size.
        error = (prediction.score - examples.score) / examples.planes.shape[1]
        terms["score"] = (config.score_weight, optax.huber_loss(error).mean())

    loss = jnp.sum(jnp.stack([weight * term for weight, term in terms.values()]))
    return loss, {
        "loss": loss,
        **{f"{name}_loss": term for name, (_, term) in terms.items()},
        "policy_entropy": -jnp.sum(jnp.exp(log_policy) * log_policy, axis=-1).mean(),
        "search_entropy": jnp.sum(jax.scipy.special.entr(examples.policy), axis=-1).mean(),
        "value_error_trained": jnp.mean((prediction.value - examples.result) ** 2),
    }
