"""The networks and the rollouts, as the search asks for them. B is the batch."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.alphago import replies as cache
from zero.alphago import rollouts
from zero.go import symmetry
from zero.go.position import Position
from zero.nets.network import Network, Variables
from zero.nets.prediction import Prediction
from zero.search.config import MixConfig
from zero.search.evaluation import ILLEGAL

# The networks can't pass, but a search must be able to. This is below its likeliest move's logit.
_PASS_LOGIT = -8.0

Part = tuple[Network, Variables]


class Judges(struct.PyTreeNode):
    """A `search.mixed.Judges` that can be passed through `jit`."""

    mix: MixConfig = struct.field(pytree_node=False)
    prior_part: Part
    value_part: Part
    rollout_part: Part
    salt: Any  # uint32[]: decides each position's symmetry

    def __call__(self, positions: Position) -> tuple[Array, Array]:
        return self.prior(positions), self.value(positions)

    def _predict(self, part: Part, positions: Position) -> Prediction:
        network, variables = part
        return network.predict_turned(variables, positions, symmetry.hashed(positions, self.salt))

    def prior(self, positions: Position) -> Array:
        """Over the sensible moves, at the temperature beta."""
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
        network, variables = self.rollout_part

        def policy(now: Position) -> Array:
            (planes,) = network.inputs(now)
            logits = network.apply(variables, (planes,)).policy_logits
            return logits if replies is None else cache.favour(replies, planes, now.to_play, logits)

        return rollouts.results(policy, positions, jax.random.fold_in(key, self.salt))

    def with_replies(
        self, replies: Array, positions: Position, logits: Array, is_new: Array
    ) -> Array:
        (planes,) = self.rollout_part[0].inputs(positions)
        return cache.remember(replies, planes, positions.to_play, logits, is_new)


def _is_among_the_top(odds: Array, mix: MixConfig) -> Array:
    """DarkForest's expansion: the likeliest moves, until they have the mass or the number."""
    ranked = jnp.sort(odds, axis=1, descending=True)[:, : mix.top_moves]
    is_needed = jnp.cumsum(ranked, axis=1) - ranked < mix.top_mass
    return odds >= jnp.min(ranked, axis=1, keepdims=True, where=is_needed, initial=1)
