"""The 2016 system's networks and rollouts, as its search calls them. B is the batch."""

from collections.abc import Sequence
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from zero.alphago import replies as cache
from zero.alphago import rollouts
from zero.alphago.search_config import MixConfig
from zero.go import symmetry
from zero.go.position import Position
from zero.nets.network import Network, Variables
from zero.nets.prediction import Prediction
from zero.search.evaluation import ILLEGAL

# The networks can't pass, but a search must be able to. The likeliest move has the logit 0.
_PASS_LOGIT = -8.0

Part = tuple[Network, Variables]


class MixedEvaluator(struct.PyTreeNode):
    """Evaluates B positions for the side to move. It can be passed through `jit`."""

    mix: MixConfig = struct.field(pytree_node=False)
    prior_part: Part
    value_part: Part
    rollout_part: Part
    symmetry_seed: Any  # uint32[]: decides each position's symmetry, and varies the rollouts

    def __call__(self, positions: Position) -> tuple[Array, Array]:
        return self.prior(positions), self.value(positions)

    def for_batches(self, batches: Sequence[Any], symmetry_seed: np.uint32) -> list[Any]:
        """For the engine. These networks run inside the tree's programs."""
        return [self.replace(symmetry_seed=symmetry_seed)] * len(batches)

    def prepare(self, positions: Position) -> Self:
        return self

    def ownership(self, position: Position) -> None:
        """None of the 2016 networks predicts it."""

    def _predict(self, part: Part, positions: Position) -> Prediction:
        network, variables = part
        symmetries = symmetry.hashed(positions, self.symmetry_seed)
        return network.predict_turned(variables, positions, symmetries)

    def prior(self, positions: Position) -> Array:
        """Logits of the sensible moves at the temperature beta, [B, actions]."""
        mix, allowed = self.mix, rollouts.sensible(positions)[:, :-1]
        logits = self._predict(self.prior_part, positions).policy_logits[:, :-1]
        if mix.prior != "tree":
            logits /= mix.prior_temperature
        logits -= jnp.max(logits, axis=1, keepdims=True, where=allowed, initial=-1e30)
        if mix.top_moves or mix.top_mass < 1:
            allowed &= _is_among_the_top(jax.nn.softmax(logits, where=allowed), mix)
        passing = jnp.full(len(logits), _PASS_LOGIT)
        return jnp.column_stack([jnp.where(allowed, logits, ILLEGAL), passing])

    def value(self, positions: Position) -> Array:
        return self._predict(self.value_part, positions).value

    def roll_out(self, positions: Position, key: Array, replies: Array | None) -> Array:
        """z, the result of one rollout from each position, [B]."""
        network, variables = self.rollout_part

        def policy(now: Position) -> Array:
            (planes,) = network.inputs(now)
            logits = network.apply(variables, (planes,)).policy_logits
            return logits if replies is None else cache.favour(replies, planes, now.to_play, logits)

        return rollouts.results(policy, positions, jax.random.fold_in(key, self.symmetry_seed))

    def with_replies(
        self, replies: Array, positions: Position, logits: Array, is_new: Array
    ) -> Array:
        """The cache of replies, with the likeliest move of each new node added."""
        (planes,) = self.rollout_part[0].inputs(positions)
        return cache.remember(replies, planes, positions.to_play, logits, is_new)


def _is_among_the_top(probabilities: Array, mix: MixConfig) -> Array:
    """DarkForest's expansion: the likeliest moves, up to `top_moves` of them or `top_mass`."""
    ranked = jnp.sort(probabilities, axis=1, descending=True)[:, : mix.top_moves]
    is_needed = jnp.cumsum(ranked, axis=1) - ranked < mix.top_mass
    return probabilities >= jnp.min(ranked, axis=1, keepdims=True, where=is_needed, initial=1)
