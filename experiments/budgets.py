"""Simulations that give several models the same time for a move."""

import json
import time

import jax
import jax.numpy as jnp

import zero
from zero.go import Go

BATCH = 8  # games that are searched at once, as in a match on a CPU
REPEATS = 3


def equal_time(models, simulations, out, algorithm="gumbel"):
    """For each model, as many as take the time that `simulations` take the first.

    They are kept in `out`: timings never repeat exactly, and other budgets would be other players.
    """
    if (stored := out / "simulations.json").exists():
        kept = json.loads(stored.read_text())
        if len(kept) == len(models):
            return kept
    stages = list(_early_and_late(Go(models[0].size, models[0].komi)))

    def seconds(model, budget):
        began = time.perf_counter()
        for states in stages:
            found = zero.search_positions(model, states, simulations=budget, algorithm=algorithm)
            found.action.tolist()
        return time.perf_counter() - began

    budgets = [simulations] * len(models)
    for _ in ("a guess", "its correction"):
        rounds = [list(map(seconds, models, budgets)) for _ in range(REPEATS)]
        best = [min(times) for times in zip(*rounds, strict=True)]
        budgets = [max(1, round(n * best[0] / each)) for n, each in zip(budgets, best, strict=True)]
    out.mkdir(parents=True, exist_ok=True)
    stored.write_text(json.dumps(budgets))
    return budgets


def _early_and_late(game):
    """A rollout costs less as the board fills, and a network doesn't."""
    states, quarter = jax.vmap(game.init, axis_size=BATCH)(), game.size**2 // 4
    for move, key in enumerate(jax.random.split(jax.random.key(0), 3 * quarter), 1):
        logits = jnp.log(jax.vmap(game.legal_actions)(states)[:, :-1] * 1.0)
        states = jax.vmap(game.step)(states, jax.random.categorical(key, logits))
        if move in (quarter, 3 * quarter):
            yield states
