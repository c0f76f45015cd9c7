"""`python experiments/benchmarks/rollouts.py RUN`: microseconds a move, on one device.

RUN is a finished run of `zero alphago`. Pin the process to a core to get the time of one.
"""

import functools
import sys

import jax

from zero.alphago import rollouts
from zero.alphago.system import AlphaGo
from zero.diagnostics.timing import Work, rates
from zero.go import Go
from zero.go.position import Position
from zero.models import load_model
from zero.nets.network import Network, Variables
from zero.runtime import process
from zero.selfplay.games import new_games

GAMES = 256


@jax.jit
def _play_out(network: Network | None, variables: Variables, starts: Position) -> Position:
    policy = rollouts.policy_of(network, variables)
    history = 8 if network and network.config.architecture == "2016-policy" else 2
    return rollouts.play_out(policy, starts, jax.random.key(0), history)


def microseconds(system: AlphaGo, games: int = GAMES, repeats: int = 5) -> dict[str, float]:
    """Whole games from the empty board. The time that finished games wait for the rest counts."""
    starts = new_games(Go(system.size, system.komi), games).position
    parts = {name: system.parts[name] for name in ("rollout", "policy")}
    plays = {"uniform": functools.partial(_play_out, None, {}, starts)} | {
        name: functools.partial(_play_out, part.network, part.variables, starts)
        for name, part in parts.items()
    }
    works = {name: Work(play, int(play().moves.sum())) for name, play in plays.items()}
    return {name: 1e6 / rate for name, rate in rates(works, repeats).items()}


if __name__ == "__main__":
    process.configure()
    if len(sys.argv) != 2 or not isinstance(loaded := load_model(sys.argv[1]), AlphaGo):
        sys.exit(__doc__)
    for name, time in microseconds(loaded).items():
        print(f"{name:8} {time:8.1f} microseconds a move")
