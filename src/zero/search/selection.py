"""Select: the rules that steer a search. Each function sees one node, and A is the actions."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Protocol

import jax
import jax.numpy as jnp
import mctx
from flax import struct
from jax import Array

from zero.search.config import SearchConfig
from zero.search.evaluation import ILLEGAL
from zero.search.tree import Edges

_TINY = 1e-30  # Keeps the weight of a move whose prior has underflowed above zero.


class Plan(struct.PyTreeNode):
    """What is fixed at the root when a search begins."""

    noise: Array  # float32[A]
    inherited: Array  # int32[A]: visits from earlier searches


class Rule(Protocol):
    """The search's selection callback. A config of another class registers one with `rule_for`."""

    def noise(self, key: Array, legal: Array, explore: Array) -> Array:
        """`Plan.noise`, for a batch of roots: [B, A]."""

    def select_at_root(self, root: Edges, plan: Plan) -> Array:
        """The move that the next simulation starts with."""

    def select(self, node: Edges, unlisted: Array | float = 0.0) -> Array:
        """The move that it takes at any other node.

        `node` may leave out untried moves other than the likeliest; `unlisted` is their prior.
        """

    def values(self, node: Edges) -> Array:
        """Q, or 0 for an unvisited move, [A]."""

    def conclude(self, root: Edges, plan: Plan) -> tuple[Array, Array]:
        """The move to play, and the improved policy, [A]."""


@functools.singledispatch
def rule_for(config: SearchConfig) -> Rule:
    rules: dict[str, Callable[[SearchConfig], Rule]] = {
        "gumbel": Gumbel,
        "puct": Puct,
        "paper": PaperPuct,
    }
    return rules[config.algorithm](config)


@dataclasses.dataclass(frozen=True)
class Puct:
    """Descends by argmax Q + U, and plays the most visited move.

    It is `PaperPuct` with later programs' changes to the noise and to unvisited moves.
    """

    config: SearchConfig

    def noise(self, key: Array, legal: Array, explore: Array) -> Array:
        drawn = dirichlet_noise(jax.random.split(key)[1], legal, self.concentration(legal))
        return drawn * jnp.where(explore, self.config.noise_fraction, 0.0)[:, None]

    def concentration(self, legal: Array) -> Array | float:
        """The Dirichlet's alpha, summed over each root's legal moves: [B, 1]."""
        return self.config.noise_concentration

    def root_prior(self, log_prior: Array, noise: Array) -> Array:
        return (1 - noise.sum(axis=-1, keepdims=True)) * jax.nn.softmax(log_prior) + noise

    def select_at_root(self, root: Edges, plan: Plan) -> Array:
        return self._best(root, self.root_prior(root.log_prior, plan.noise))

    def select(self, node: Edges, unlisted: Array | float = 0.0) -> Array:
        return self._best(node, jnp.exp(node.log_prior))

    def _best(self, node: Edges, prior: Array) -> Array:
        return argmax(jnp.where(node.legal, self.scores(node, prior), -jnp.inf))

    def scores(self, node: Edges, prior: Array) -> Array:
        """Q + U, [A]."""
        visits, values = _with_virtual_loss(node)
        mean = (node.network_value + jnp.sum(node.total)) / (1 + jnp.sum(node.visits))
        q = jnp.where(visits > 0, values, self.unvisited_value(mean, prior, node.visits))
        return q + self.config.c_puct * prior * jnp.sqrt(1 + jnp.sum(visits)) / (1 + visits)

    def unvisited_value(self, node_value: Array, prior: Array, visits: Array) -> Array:
        """The node's value, less a penalty that grows with the prior already tried (Wu 2019)."""
        tried = jnp.sum(prior, where=visits > 0)
        return node_value - self.config.unvisited_penalty * jnp.sqrt(tried)

    def values(self, node: Edges) -> Array:
        return node.values

    def conclude(self, root: Edges, plan: Plan) -> tuple[Array, Array]:
        return most_visited(root.visits, self.values(root)), root.visits / jnp.sum(root.visits)


class PaperPuct(Puct):
    """PUCT as AlphaGo Zero's Methods give it (Silver et al. 2017)."""

    def concentration(self, legal: Array) -> Array:
        """Every move has the same alpha all through the game: 0.03 on 19x19."""
        alpha = self.config.noise_concentration / (legal.shape[-1] - 1)
        return alpha * jnp.sum(legal, axis=-1, keepdims=True)

    def scores(self, node: Edges, prior: Array) -> Array:
        """Q(s, a) + c_puct P(s, a) sqrt(sum_b N(s, b)) / (1 + N(s, a)), with Q = 0 where N = 0."""
        n, q = _with_virtual_loss(node)
        return q + self.u(n, prior)

    def u(self, n: Array, prior: Array) -> Array:
        # At a new node every score would be 0. The floor lets the prior break that tie.
        return self.config.c_puct * prior * jnp.sqrt(jnp.maximum(jnp.sum(n), 1e-8)) / (1 + n)


def _with_virtual_loss(node: Edges) -> tuple[Array, Array]:
    """N and Q. A simulation under way counts as a lost one, so that the next goes elsewhere."""
    visits = node.visits + node.pending
    loss = jnp.minimum(-1, node.values)  # With `score_weight`, a value can be below -1.
    return visits, (node.total + loss * node.pending) / jnp.maximum(visits, 1)


@dataclasses.dataclass(frozen=True)
class Gumbel:
    """Sequential halving among sampled moves (Danihelka et al. 2022), by mctx's own functions.

    Simulations under way count as visits only, because virtual losses would decide the halving.
    """

    config: SearchConfig

    def noise(self, key: Array, legal: Array, explore: Array) -> Array:
        return jax.random.gumbel(jax.random.split(key)[1], legal.shape) * explore[:, None]

    def sigma(self, node: Edges) -> tuple[Array, Array]:
        """(50 + max N) * value_scale * q, for each move, [A], and for any unvisited one.

        The q of an unvisited move is v_mix: the network's value mixed with the visited moves'.
        """
        is_visited, count = node.visits > 0, jnp.sum(node.visits)
        weights = jnp.where(is_visited, jnp.maximum(jnp.exp(node.log_prior), _TINY), 0)
        visited_value = jnp.sum(weights * node.values) / jnp.maximum(jnp.sum(weights), _TINY)
        v_mix = (node.network_value + count * visited_value) / (1 + count)
        scale = (50 + node.visits.max()) * self.config.value_scale
        completed = jnp.where(is_visited, node.values, v_mix)
        if self.config.rescale_values:
            low, span = completed.min(), jnp.maximum(jnp.ptp(completed), 1e-8)
            completed, v_mix = (completed - low) / span, (v_mix - low) / span
        return scale * completed, scale * v_mix

    def select_at_root(self, root: Edges, plan: Plan) -> Array:
        sigma, _ = self.sigma(root)
        scheduled = _as_mctx(root.replace(visits=root.visits - plan.inherited + root.pending))
        return mctx.gumbel_muzero_root_action_selection(
            None,
            scheduled.replace(extra_data=mctx.GumbelMuZeroExtraData(root_gumbel=plan.noise)),
            0,
            num_simulations=self.config.simulations,
            max_num_considered_actions=self.config.root_moves,
            qtransform=lambda *_: sigma,
        )

    def select(self, node: Edges, unlisted: Array | float = 0.0) -> Array:
        """The move whose share of the visits lags furthest behind the improved policy."""
        sigma, unvisited_sigma = self.sigma(node)
        logits, unlisted_logit = node.log_prior + sigma, jnp.log(unlisted) + unvisited_sigma
        top = jnp.maximum(logits.max(), unlisted_logit)
        weights = jnp.exp(logits - top)
        improved = weights / (jnp.sum(weights) + jnp.exp(unlisted_logit - top))
        visits = node.visits + node.pending
        return argmax(jnp.where(node.legal, improved - visits / (1 + jnp.sum(visits)), -jnp.inf))

    def values(self, node: Edges) -> Array:
        return node.values

    def conclude(self, root: Edges, plan: Plan) -> tuple[Array, Array]:
        """The best of the moves that survived the halving, and softmax(logits + sigma)."""
        improved = jnp.where(root.legal, root.log_prior + self.sigma(root)[0], ILLEGAL)
        visits = root.visits - plan.inherited
        finalists = jnp.where(visits == visits.max(), plan.noise + improved, -jnp.inf)
        return jnp.argmax(finalists), jax.nn.softmax(improved)


def argmax(scores: Array) -> Array:
    # On a CPU, two plain reductions are many times faster than `jnp.argmax`.
    last = len(scores) - 1
    return jnp.min(jnp.where(scores == scores.max(), jnp.arange(len(scores)), last))


def most_visited(visits: Array, values: Array) -> Array:
    # Values span less than one visit here, so they only break ties.
    return jnp.argmax(visits + values / 4, axis=-1)


def tempered(policy: Array, temperature: float) -> Array:
    """pi(a) = N(a)^(1 / tau) / sum_b N(b)^(1 / tau), from visits or their shares, [..., A]."""
    return jax.nn.softmax(jnp.log(policy) / temperature)


def dirichlet_noise(key: Array, legal: Array, concentration: Array | float) -> Array:
    """A draw from Dir(concentration / legal moves) over the legal moves, float32[B, A]."""
    alpha = concentration / jnp.sum(legal, axis=-1, keepdims=True)
    # Gamma draws with so small an alpha underflow unless they stay logarithms.
    return jax.nn.softmax(jax.random.loggamma(key, alpha, legal.shape), where=legal)


def _as_mctx(node: Edges) -> mctx.Tree:
    """An mctx tree of this one node, with the fields that mctx's Gumbel functions read."""
    unread = dict.fromkeys(field.name for field in dataclasses.fields(mctx.Tree))
    return mctx.Tree(**unread).replace(
        children_prior_logits=node.log_prior[None],
        children_visits=node.visits[None],
        root_invalid_actions=~node.legal,
    )
