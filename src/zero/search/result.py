"""What a search returns. B is the batch, and A the actions."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.search.config import SearchConfig
from zero.search.selection import Plan, rule_for
from zero.search.tree import Edges


class SearchResult(struct.PyTreeNode):
    """Values are expected results for the side to move, from -1 to 1."""

    action: Array  # int32[B]: the move to play
    policy: Array  # float32[B, A]: the improved policy, which training imitates
    value: Array  # float32[B]: the visited moves' values, weighted by that policy
    visits: Array  # int32[B, A]
    network_value: Array  # float32[B]: the value before any search; 1 where passing wins
    best_value: Array  # float32[B]: the value of the best move alone


def result_at(root: Edges, plan: Plan, config: SearchConfig) -> SearchResult:
    rule = rule_for(config)
    action, policy = jax.vmap(rule.conclude)(root, plan)
    return with_values(action, policy, root.visits, jax.vmap(rule.values)(root), root.network_value)


def with_values(
    action: Array, policy: Array, visits: Array, values: Array, network_value: Array
) -> SearchResult:
    # The root's own mean would count the bad moves that the search tried and dropped.
    weights = jnp.where(visits > 0, policy + 1e-9, 0)
    value = jnp.sum(weights * values, axis=-1) / jnp.sum(weights, axis=-1)
    best_value = jnp.sum(values, axis=-1, where=jnp.arange(values.shape[1]) == action[:, None])
    return SearchResult(action, policy, value, visits, network_value, best_value)
