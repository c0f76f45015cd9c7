"""Times the rules beside pgx's, in one run: `make benchmark`.

Both play uniformly random legal moves, make the mask and the 17 planes at each step, and
restart finished games. Only ours puts superko in the mask.
"""

import jax
import pgx.go

from zero.diagnostics.random_play import Environment
from zero.diagnostics.timing import Work, rates
from zero.go import Go
from zero.runtime.devices import size_in_bytes

GAMES, REPEATS = 256, 3


def pgx_environment(size):
    env = pgx.go.Go(size=size)
    return Environment(
        start=env.init(jax.random.key(0)),
        step=env.step,
        legal_actions=lambda state: state.legal_action_mask,
        observe=lambda state: state.observation,
        is_terminal=lambda state: state.terminated,
    )


def whole_games(env, steps):
    play, start = jax.jit(lambda playing: env.play(playing, steps)), env.begin(GAMES)
    return Work(lambda: play(start), GAMES * steps)


print(f"{GAMES} games at once on {jax.devices()[0].device_kind}, median of {REPEATS} runs")
for size in (9, 19):
    ours, theirs, steps = Environment.of(Go(size)), pgx_environment(size), 2 * size * size
    found = rates({"zero": whole_games(ours, steps), "pgx": whole_games(theirs, steps)}, REPEATS)
    print(
        f"{size}x{size}: zero {found['zero']:,.0f} steps/s, pgx {found['pgx']:,.0f} steps/s, "
        f"{found['zero'] / found['pgx']:.1f}x. "
        f"Bytes: search node {size_in_bytes(ours.start.position):,}, "
        f"game {size_in_bytes(ours.start):,}, pgx {size_in_bytes(theirs.start):,}",
        flush=True,
    )
