"""Simulations that give several models the same time for a move."""

import json
import time

import jax
import jax.numpy as jnp

import zero
from zero.go import Go

BATCH = 8  # games that are searched at once, as in a match on a CPU
REPEATS = 5


def equal_time(models, simulations, out, algorithm="gumbel"):
    """For each model, as many as take the time that `simulations` take the first.

    They are kept in `out`: timings never repeat exactly, and other budgets would be other players.
    """
    if (stored := out / "simulations.json").exists():
        return json.loads(stored.read_text())
    states = _middle_games(Go(models[0].size, models[0].komi))

    def seconds(model, budget):
        began = time.perf_counter()
        zero.search_positions(
            model, states, simulations=budget, algorithm=algorithm
        ).action.tolist()
        return time.perf_counter() - began

    budgets = [simulations] * len(models)
    for _ in ("a guess", "its correction"):
        rounds = [list(map(seconds, models, budgets)) for _ in range(REPEATS)]
        best = [min(times) for times in zip(*rounds, strict=True)]
        budgets = [max(1, round(n * best[0] / each)) for n, each in zip(budgets, best, strict=True)]
    out.mkdir(parents=True, exist_ok=True)
    stored.write_text(json.dumps(budgets))
    return budgets


def _middle_games(game):
    states = jax.vmap(game.init, axis_size=BATCH)()
    for key in jax.random.split(jax.random.key(0), game.size**2 // 3):
        logits = jnp.log(jax.vmap(game.legal_actions)(states)[:, :-1] * 1.0)
        states = jax.vmap(game.step)(states, jax.random.categorical(key, logits))
    return states
