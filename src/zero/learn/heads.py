"""The standard heads: AlphaGo Zero's policy and value, and KataGo's ownership and score.

B is the batch, and A the actions.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.go import position as rules
from zero.go.position import Position
from zero.go.symmetry import transform_grid, transform_policy
from zero.learn.config import LearnerConfig
from zero.nets.head import Example, Head
from zero.nets.network import Network
from zero.nets.prediction import Prediction


def heads_of(network: Network, config: LearnerConfig, prediction: Prediction) -> list[Head]:
    """A standard head for each output that the network has, and then its own heads."""
    standard = [
        (network.has_policy, policy(config.legal_only, network.taught_moves)),
        (network.has_value, value(config)),
        (prediction.ownership_logits is not None, ownership(config.ownership_weight)),
        (prediction.score is not None, score(config.score_weight)),
    ]
    heads = [*(head for is_there, head in standard if is_there), *network.heads]
    return list({head.name: head for head in heads}.values())


class PolicyTarget(NamedTuple):
    pi: Array  # [A]
    among: Array  # bool[A]: the moves that the softmax is taken over

    def turned(self, symmetry: Array) -> "PolicyTarget":
        return PolicyTarget(*(transform_policy(part, symmetry) for part in self))


def policy(legal_only: bool, taught_moves: Callable[[Position], Array] | None = None) -> Head:
    """-pi . log p"""

    def target(example: Example) -> PolicyTarget:
        pi = example.policy * (1 if taught_moves is None else taught_moves(example.position))
        # Illegal moves are masked in play, so the network needn't spend itself on learning them.
        among = rules.legal_actions(example.position) if legal_only else jnp.ones(len(pi), bool)
        return PolicyTarget(pi, among)

    def entropies(prediction: Prediction, target: PolicyTarget) -> dict[str, Array]:
        of_target = jnp.sum(jax.scipy.special.entr(target.pi), axis=-1)
        return policy_entropy(prediction, target) | {"search_entropy": of_target}

    return Head(
        "policy", target=target, symmetry=PolicyTarget.turned, loss=policy_loss, metrics=entropies
    )


def policy_loss(prediction: Prediction, target: PolicyTarget) -> Array:
    return -jnp.sum(target.pi * _log_p(prediction, target), axis=-1)


def policy_entropy(prediction: Prediction, target: PolicyTarget) -> dict[str, Array]:
    log_p = _log_p(prediction, target)
    return {"policy_entropy": -jnp.sum(jnp.exp(log_p) * log_p, axis=-1)}


def _log_p(prediction: Prediction, target: PolicyTarget) -> Array:
    log_p = jax.nn.log_softmax(prediction.policy_logits, where=target.among)
    return jnp.where(target.among, log_p, 0)


class ValueTarget(NamedTuple):
    z: Array  # []: the result, mixed with the later searches' values
    result: Array  # []


def value(config: LearnerConfig) -> Head:
    """(z - v)^2, or the cross-entropy of the two as chances of winning."""

    def target(example: Example) -> ValueTarget:
        share = config.search_value_share
        z = (1 - share) * example.result + share * example.later_value
        return ValueTarget(z, example.result)

    def loss(prediction: Prediction, target: ValueTarget) -> Array:
        if config.value_loss == "squared":
            return (target.z - prediction.value) ** 2
        return _outcome_loss(prediction.value_logit, target.z)

    def error(prediction: Prediction, target: ValueTarget) -> dict[str, Array]:
        return {"value_error_trained": (prediction.value - target.result) ** 2}

    weight = config.value_weight
    return Head("value", target=target, symmetry=None, loss=loss, weight=weight, metrics=error)


def ownership(weight: float) -> Head:
    """The cross-entropy of each point's final owner."""
    return Head(
        "ownership",
        target=lambda example: example.ownership,
        symmetry=transform_grid,
        loss=lambda prediction, owners: _outcome_loss(prediction.ownership_logits, owners),
        weight=weight,
    )


def score(weight: float) -> Head:
    """Huber's loss of the final lead. It is in board widths, so that one weight suits any size."""

    def loss(prediction: Prediction, lead: Array) -> Array:
        size = (prediction.policy_logits.shape[1] - 1) ** 0.5
        return optax.huber_loss((jnp.asarray(prediction.score) - lead) / size)

    return Head(
        "score", target=lambda example: example.score, symmetry=None, loss=loss, weight=weight
    )


def _outcome_loss(logits: Array | None, target: Array) -> Array:
    """Cross-entropy of tanh(logits) against a target in [-1, 1], both read as win chances."""
    return optax.sigmoid_binary_cross_entropy(2 * jnp.asarray(logits), (1 + target) / 2)
