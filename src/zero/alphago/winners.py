"""How well rollouts and the value network foretell held-out games: the paper's Figure 2b."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from jax import Array

from zero.alphago import rollouts
from zero.alphago.networks import read_stage
from zero.alphago.pipeline import finished, has_finished
from zero.go.position import Position, mover_sign
from zero.nets.network import Network, Variables
from zero.supervised.data import sampling
from zero.supervised.held_out import held_out_games, mean_over_games

_PLACES = 7  # move numbers at which the games are measured


def errors_by_move(
    run: Path, games: int, rollouts_each: int
) -> Iterator[tuple[str, int, float, tuple[float, float]]]:
    """An estimator, a move number, its (z - v)^2 / 4 there, and a 95% interval."""
    learned = read_stage(finished(run, "rollout"))
    split = held_out_games(run / "games", learned.size)
    roll_out = functools.partial(_mean_results, count=rollouts_each)
    estimators = {
        "uniform rollouts": functools.partial(roll_out, None, {}),
        "learned rollouts": functools.partial(roll_out, learned.network, learned.variables),
    }
    if has_finished(run, "value"):
        value = read_stage(run / "value")
        estimators["value network"] = functools.partial(_values, value.network, value.variables)
    has_result = np.array([not np.isnan(split[index].result) for index in range(len(split))])
    last = np.quantile(split.lengths[has_result], 0.75)
    for move in np.unique(np.linspace(0, last - 1, _PLACES + 1).astype(int)[1:]).tolist():
        going = np.flatnonzero(has_result & (split.lengths > move))
        chosen = np.random.default_rng(move).permutation(going)[:games]
        sample = sampling.gather(split, chosen, np.full((len(chosen), 1), move, np.int32))
        positions, targets = jax.device_get(jax.jit(sampling.Sample.replayed)(sample))
        z = targets.result * np.asarray(mover_sign(positions))
        each = [jax.tree.map(lambda field, n=n: field[n], positions) for n in range(len(z))]
        for name, estimate in estimators.items():
            v = np.array([estimate(position, seed) for seed, position in enumerate(each)])
            yield name, move, *mean_over_games((z - v) ** 2 / 4, np.arange(len(z)))


@functools.partial(jax.jit, static_argnames="count")
def _mean_results(
    network: Network | None, variables: Variables, position: Position, seed: int, count: int
) -> Array:
    copies = jax.vmap(lambda: position, axis_size=count)()
    return rollouts.results(
        rollouts.policy_of(network, variables), copies, jax.random.key(seed)
    ).mean()


@jax.jit
def _values(network: Network, variables: Variables, position: Position, seed: int) -> Array:
    return network.predict(variables, jax.tree.map(lambda field: field[None], position)).value[0]
