"""From recorded moves to what the network is trained on."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go import chains, scoring, symmetry
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.network import Network
from zero.selfplay.games import Moves
from zero.supervised.data.sampling import Targets


class Examples(struct.PyTreeNode):
    """B inputs and their targets, all for the side to move."""

    planes: Array  # [B, size, size, C]
    legal: Array  # bool[B, actions]
    policy: Array  # [B, actions]
    result: Array  # [B]: -1, 0 or 1
    later_value: Array  # [B]
    ownership: Array  # [B, size, size]
    score: Array  # [B]
    # Where a game has no such target. None if all have it.
    has_result: Array | None = None  # bool[B]
    has_count: Array | None = None  # bool[B]: the ownership and the score
    policy_weight: Array | None = None  # [B]: REINFORCE's return
    later_moves: Array | None = None  # [B, moves, actions]: one-hot, or zeros past the game's end


def from_moves(network: Network, moves: Moves, later_value: Array) -> Examples:
    sign = rules.mover_sign(moves.position)
    return Examples(
        planes=network.planes(moves.position),
        legal=jax.vmap(rules.legal_actions)(moves.position),
        policy=moves.policy.astype(jnp.float32),
        result=sign * moves.result(),
        later_value=sign * later_value,
        ownership=sign[:, None, None] * jax.vmap(scoring.ownership)(moves.area),
        score=sign * moves.score(),
        has_count=moves.never_resigns,
    )


def from_records(network: Network, positions: Position, targets: Targets) -> Examples:
    sign = rules.mover_sign(positions)
    result = sign * jnp.nan_to_num(targets.result)
    actions, ahead = targets.policy.shape[1], network.config.moves_ahead
    is_taught = jnp.arange(actions) < actions - 1
    later_moves = jax.nn.one_hot(targets.later_actions[:, : ahead - 1], actions) * is_taught
    policy = targets.policy.astype(jnp.float32)
    if not network.config.can_pass:  # Nor can it fill its own eye.
        policy *= jax.vmap(chains.sensible_actions)(positions) & is_taught
    return Examples(
        planes=network.planes(positions),
        legal=jax.vmap(rules.legal_actions)(positions),
        policy=policy,
        result=result,
        later_value=result,
        ownership=sign[:, None, None] * jax.vmap(scoring.ownership)(targets.area),
        score=sign * scoring.score(targets.area, positions.komi),
        has_result=~jnp.isnan(targets.result),
        has_count=targets.has_area,
        later_moves=later_moves if ahead > 1 else None,
    )


def augment(examples: Examples, key: Array) -> Examples:
    """Gives each example one of the 8 symmetries at random."""
    chosen = jax.random.randint(key, examples.result.shape, 0, symmetry.SYMMETRIES)
    grids, policies = jax.vmap(symmetry.transform_grid), jax.vmap(symmetry.transform_policy)
    if examples.later_moves is not None:
        later_moves = jax.vmap(policies, (1, None), 1)(examples.later_moves, chosen)
        examples = examples.replace(later_moves=later_moves)
    return examples.replace(
        planes=grids(examples.planes, chosen),
        legal=policies(examples.legal, chosen),
        policy=policies(examples.policy, chosen),
        ownership=grids(examples.ownership, chosen),
    )
