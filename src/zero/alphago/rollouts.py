"""Games played to the end by the rollout policy, many at once. B is the games, P the points."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from zero.alphago import chains
from zero.go import position as rules
from zero.go import scoring
from zero.go.position import Position
from zero.nets.network import Network, Variables

# B positions to logits, [B, P + 1].
Policy = Callable[[Position], Array]


sensible = jax.vmap(chains.sensible_actions)


def draw(logits: Array, positions: Position, key: Array) -> Array:
    """A sensible move in each game, int32[B], by the softmax of the logits."""
    size, allowed = positions.size, sensible(positions)[:, :-1]
    logits = jnp.where(allowed, logits[:, :-1], -1e30)
    weights = (allowed * jnp.exp(logits - logits.max(axis=1, keepdims=True))).reshape(
        -1, size, size
    )

    def pick(weights: Array, chance: Array) -> Array:
        running = jnp.sum(weights[:, None] * jnp.tri(size), axis=-1)
        return jnp.sum(running < (1 - chance) * running[:, -1:], axis=1)

    # Drawing a row and then a point in it takes two random numbers. The Gumbel trick takes P.
    chances = jax.random.uniform(key, (2, len(weights), 1))
    row = pick(weights.sum(axis=2), chances[0])
    column = pick(weights[jnp.arange(len(weights)), row], chances[1])
    return jnp.where(allowed.any(axis=1), row * size + column, size * size)


def uniform(positions: Position) -> Array:
    return jnp.zeros((len(positions.moves), positions.size**2 + 1))


def policy_of(network: Network | None, variables: Variables) -> Policy:
    """The network's policy, or the uniform one if there is no network."""
    return uniform if network is None else lambda now: network.predict(variables, now).policy_logits


@jax.named_scope("rollouts")
def play_out(policy: Policy, positions: Position, key: Array, history: int = 2) -> Position:
    """The final positions. Like a search tree, a rollout knows only simple ko.

    `history` is the number of boards that the policy reads.
    """

    def move(carry: tuple[Position, Array]) -> tuple[Position, Array]:
        now, turn = carry
        is_over = rules.is_terminal(now)
        action = draw(policy(now), now, jax.random.fold_in(key, turn))
        after = jax.vmap(rules.play)(now, jnp.where(is_over, now.size**2, action))
        return after.replace(moves=after.moves - is_over), turn + 1

    start = positions.replace(boards=positions.boards[:, :history]), jnp.int32(0)
    return jax.lax.while_loop(lambda carry: ~rules.is_terminal(carry[0]).all(), move, start)[0]


def results(policy: Policy, positions: Position, key: Array) -> Array:
    """z, for the side to move now, float32[B]."""
    areas = jax.vmap(scoring.areas)(play_out(policy, positions, key).boards[:, 0])
    return jnp.sign(scoring.score(areas, positions.komi)) * rules.mover_sign(positions)
