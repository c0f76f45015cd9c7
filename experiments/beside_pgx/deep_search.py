"""Times the search of a single game, in one run: `make benchmark-search`.

It first measures the cost of the search itself, with a trivial network, beside pgx with stock
mctx. It then measures how much of the shipped network's speed the engine's search keeps.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.diagnostics.timing import Work, rates
from zero.engine.config import EngineConfig
from zero.go import BLACK, Go
from zero.go.line import Line
from zero.go.position import Position
from zero.models import load_model
from zero.nets.architectures import default_planes
from zero.players import engine_of
from zero.runtime import process
from zero.search import growing, stock
from zero.search.config import DEEP_SEARCH, SearchConfig
from zero.search.evaluation import ILLEGAL, Evaluation, Evaluator

REPEATS = 5
BATCHES = (8, 16, 64, 256)
KEY = 0


def peaked_logits(moves: Array, actions: int) -> Array:
    """Half of the prior on one move, a quarter on the next, and so on. [B] to [B, actions]."""
    rank = (jnp.arange(actions) + 37 * moves[:, None] + 11) % actions
    return -jnp.log(2.0) * rank.at[:, -1].set(actions)


def nearly_even(planes: Array) -> Array:
    """A value that reads the planes, or the compiler wouldn't make them. [B, ...] to [B]."""
    return 1e-9 * jnp.count_nonzero(planes, axis=(1, 2, 3))


def trivial_network(positions: Position) -> tuple[Array, Array]:
    planes = jax.vmap(default_planes)(positions)
    return peaked_logits(positions.moves, positions.size**2 + 1), nearly_even(planes)


def empty_boards(size: int, count: int) -> Position:
    return jax.vmap(Go(size).init, axis_size=count)().position


def our_search(evaluate: Evaluator, size: int, config: SearchConfig) -> tuple[Work, float]:
    """Returns the work and the mean depth. Only simulations that made a node count as work."""
    simulations = config.simulations

    @jax.jit
    def work(evaluate: Evaluator, roots: Position) -> tuple[Array, Array]:
        key, explore = jax.random.key(KEY), jnp.zeros(1, bool)
        begun = growing.begin(evaluate, roots, key, config, explore, simulations + 1)
        tree = growing.grow(evaluate, begun, config, simulations).tree
        return tree.size[0] - 1, tree.positions.moves.sum()

    arguments = jax.tree_util.Partial(evaluate), empty_boards(size, 1)
    nodes, depths = work(*arguments)
    return Work(partial(work, *arguments), int(nodes)), float(depths / nodes)


def pgx_search(size: int, config: SearchConfig) -> Work:
    import pgx.go  # It computes on import, which must follow `process.configure`.

    env = pgx.go.Go(size=size)

    def evaluate(states: Any) -> Evaluation:
        logits = peaked_logits(states._step_count, size * size + 1)
        logits = jnp.where(states.legal_action_mask, logits, ILLEGAL)
        return Evaluation(logits, nearly_even(states.observation))

    @jax.jit
    def work(roots: Any) -> Array:
        game = stock.Game(jax.vmap(env.step), evaluate, lambda states: states.terminated)
        output = stock.grow_trees_of(game, roots, jax.random.key(KEY), config, jnp.zeros(1, bool))
        return output.action_weights

    roots = jax.vmap(env.init)(jax.random.split(jax.random.key(KEY), 1))
    return Work(partial(work, roots), config.simulations)


def medians(works: list[Work]) -> list[float]:
    """Microseconds a unit."""
    return [1e6 / rate for rate in rates(dict(enumerate(works)), REPEATS).values()]


def overhead(algorithm: str, size: int, budgets: tuple[int, ...], pgx_budget: int) -> Iterator[str]:
    configs = {n: DEEP_SEARCH.replace(algorithm=algorithm, simulations=n) for n in budgets}
    works, depths = zip(
        *(our_search(trivial_network, size, config) for config in configs.values()), strict=True
    )
    *ours, theirs = medians([*works, pgx_search(size, configs[pgx_budget])])
    case = f"{size}x{size} {algorithm}"
    yield f"{case}, pgx with stock mctx, {pgx_budget:,} simulations: {theirs:,.0f} us each"
    for budget, depth, each in zip(budgets, depths, ours, strict=True):
        against_pgx = f", {theirs / each:.0f}x below pgx" if budget == pgx_budget else ""
        yield (
            f"{case}, {budget:,} simulations, mean depth {depth:.1f}: "
            f"{each:.1f} us each, {each / ours[0]:.2f}x the first{against_pgx}"
        )


def network_share(size: int, simulations: int) -> str:
    model = load_model("default")
    evaluate = model.network.evaluator(model.variables)
    call = jax.jit(lambda evaluate, boards: evaluate(boards))
    batched = [Work(partial(call, evaluate, empty_boards(size, n)), n) for n in BATCHES]
    engine = engine_of(model, EngineConfig(seed=KEY))

    def one_search() -> np.ndarray:
        engine.session.forget()
        engine.start(Line.empty(size), BLACK, model.komi)
        engine.session.search(simulations, math.inf)
        return engine.session.visits

    search = Work(one_search, simulations)
    *alone, searching = medians([*batched, search])
    return (
        f"{size}x{size}, the default model, {simulations:,} simulations: "
        f"{1e6 / searching:,.0f} simulations/s, {min(alone) / searching:.0%} of the network's "
        f"{1e6 / min(alone):,.0f}/s at its best batch, {BATCHES[np.argmin(alone)]}"
    )


if __name__ == "__main__":
    process.configure()
    print(f"One game on {jax.devices()[0].device_kind}, median of {REPEATS} runs")
    for name in ("puct", "gumbel"):
        print(*overhead(name, 19, (200, 1600, 16_000), pgx_budget=1600), sep="\n", flush=True)
    for board_size in (9, 19):
        print(network_share(board_size, 1600), flush=True)
