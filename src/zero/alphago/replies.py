"""The last-good-reply cache, by which rollouts borrow the policy network's answers from the tree.

Each of G games has a table, uint32[G, 2 * P, 3], with a row for each mover and last move: the 3x3
pattern there, the reply, and the pattern at the reply. Each game has K of the B positions.
"""

import jax
import jax.numpy as jnp
from jax import Array

from zero.alphago import patterns

_LOGIT = 3.0  # A reply is this far above all moves together, so it is played 19 times in 20.


def empty(games: int, size: int) -> Array:
    return jnp.zeros((games, 2 * size**2, 3), jnp.uint32)


def _situation(table: Array, planes: Array, to_play: Array) -> tuple[tuple[Array, Array], Array]:
    """Each position's row, which is out of bounds after a pass, and its patterns, [B, P]."""
    last = planes[..., patterns.LAST].reshape(len(planes), -1)
    row = jnp.where(last.any(axis=1), 2 * last.argmax(axis=1) + to_play, table.shape[1])
    game = jnp.arange(len(planes)) // (len(planes) // len(table))
    # An empty row holds zeros, which no pattern must match.
    return (game, row), 1 + patterns.square_patterns(planes[..., patterns.CONTENTS]).reshape(
        last.shape
    )


def _entry(around: Array, row: Array, reply: Array) -> Array:
    points = jnp.stack([row // 2, reply], axis=1)
    before, after = jnp.take_along_axis(around, points, axis=1, mode="clip").T
    return jnp.stack([before, reply.astype(jnp.uint32), after], axis=1)


def remember(table: Array, planes: Array, to_play: Array, logits: Array, is_new: Array) -> Array:
    """Stores each new node's likeliest move. `planes` are the rollout policy's input."""
    (game, row), around = _situation(table, planes, to_play)
    entry = _entry(around, row, logits[:, :-1].argmax(axis=1))
    return table.at[game, jnp.where(is_new, row, table.shape[1])].set(entry, mode="drop")


def favour(table: Array, planes: Array, to_play: Array, logits: Array) -> Array:
    """Makes a stored reply by far the likeliest move, if both of its patterns are unchanged."""
    (game, row), around = _situation(table, planes, to_play)
    stored = table.at[game, row].get(mode="fill", fill_value=0)
    reply = stored[:, 1].astype(jnp.int32)
    matches = jnp.all(stored == _entry(around, row, reply), axis=1, keepdims=True)
    is_reply = matches & (jnp.arange(logits.shape[1]) == reply[:, None])
    return jnp.where(is_reply, jax.nn.logsumexp(logits, axis=1, keepdims=True) + _LOGIT, logits)
