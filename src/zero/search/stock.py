"""The search as stock mctx runs it, which is the reference for Zero's own trees.

B is the size of the batch, and A the number of actions.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
from jax import Array

from zero.go import position as rules
from zero.go.position import Position
from zero.search.config import SearchConfig
from zero.search.evaluation import ILLEGAL, Evaluation, Evaluator, judge
from zero.search.selection import Puct, most_visited


class Game(NamedTuple):
    """A game as functions of a batch of positions. The benchmarks supply pgx's rules this way."""

    play: Callable[[Any, Array], Any]
    judge: Callable[[Any], Evaluation]
    is_over: Callable[[Any], Array]


def grow_trees(
    evaluate: Evaluator,
    positions: Position,
    key: Array,
    config: SearchConfig,
    explore: Array,
    roots: Evaluation | None = None,
) -> mctx.PolicyOutput:
    go = Game(jax.vmap(rules.play), functools.partial(judge, evaluate, config), rules.is_terminal)
    return grow_trees_of(go, positions, key, config, explore, roots)


def grow_trees_of(
    game: Game,
    positions: Any,
    key: Array,
    config: SearchConfig,
    explore: Array,
    roots: Evaluation | None = None,
) -> mctx.PolicyOutput:
    logits, value, _ = roots or game.judge(positions)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=positions)
    expand, legal = functools.partial(_expand, game), logits != ILLEGAL
    if config.algorithm == "gumbel":
        return mctx.gumbel_muzero_policy(
            None,
            key,
            root,
            expand,
            config.simulations,
            invalid_actions=~legal,
            qtransform=functools.partial(
                mctx.qtransform_completed_by_mix_value,
                value_scale=config.value_scale,
                rescale_values=config.rescale_values,
            ),
            max_num_considered_actions=config.root_moves,
            gumbel_scale=explore[:, None].astype(jnp.float32),
        )
    puct = Puct(config)
    prior = puct.root_prior(logits, puct.noise(key, legal, explore))
    output = mctx.muzero_policy(
        None,
        jax.random.split(key)[0],
        root.replace(prior_logits=jnp.log(prior)),
        expand,
        config.simulations,
        invalid_actions=~legal,
        qtransform=functools.partial(_puct_values, puct),
        dirichlet_fraction=0.0,  # mctx would spend part of its noise on illegal moves.
        pb_c_init=config.c_puct,
        pb_c_base=1e9,  # So large that c_puct doesn't grow with visits, as MuZero's does.
    )
    summary = output.search_tree.summary()
    return output.replace(action=most_visited(summary.visit_counts, summary.qvalues))


def _puct_values(puct: Puct, tree: mctx.Tree, node: Array) -> Array:
    """Q for each move of one node, [A]."""
    logits, visits = tree.children_prior_logits[node], tree.children_visits[node]
    unvisited = puct.unvisited_value(tree.node_values[node], jax.nn.softmax(logits), visits)
    values = jnp.where(visits > 0, tree.qvalues(node), unvisited)
    # mctx masks illegal moves only at the root.
    return jnp.where(logits == ILLEGAL, -jnp.inf, values)


def _expand(
    game: Game, params: None, key: Array, actions: Array, parents: Any
) -> tuple[mctx.RecurrentFnOutput, Any]:
    """mctx's `recurrent_fn`. An edge is worth `reward + discount * value` to its mover."""
    children = game.play(parents, actions)
    logits, value, _ = game.judge(children)
    is_over = game.is_over(children)
    # mctx goes on expanding beneath a finished game. A discount of zero ignores those nodes.
    step = mctx.RecurrentFnOutput(
        reward=jnp.where(is_over, -value, 0.0),
        discount=jnp.where(is_over, 0.0, -1.0),
        prior_logits=logits,
        value=value,
    )
    return step, children
