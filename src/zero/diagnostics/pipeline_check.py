"""`zero tpu-check` for the 2016 pipeline: every stage's programs, compiled for absent TPUs."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from zero.alphago import value_games
from zero.alphago.config import AlphaGoConfig
from zero.alphago.reinforce import ReinforcePrograms
from zero.alphago.system import PARTS, AlphaGo
from zero.diagnostics import chips
from zero.diagnostics.footprint import compile_for
from zero.diagnostics.tpu_check import Report
from zero.go import BLACK, Go
from zero.nets.model import Model
from zero.nets.network import Network, Variables
from zero.runtime import devices, process
from zero.search import driver
from zero.selfplay.games import new_games
from zero.supervised.data.game import Game
from zero.supervised.data.importing import write_dataset
from zero.train.supervised import SupervisedPrograms

_GAMES, _SIMULATIONS = 16, 1600  # of the search that is compiled, on each chip


def check(config: AlphaGoConfig, tpu: str) -> Report:
    """Its `memory` is each program's. They run one at a time."""
    target = chips.slice_named(tpu)
    process.configure()
    absent, limit = chips.absent_devices(target), target.chip.memory
    with devices.targeting(absent):
        compiled = {name: compile_for(absent, *call) for name, call in programs(config)}
    memory = {
        name: each.arguments + each.results + each.scratch + each.code
        for name, each in compiled.items()
    }
    peak = max(memory.values())
    fits = peak <= limit and all(each.text for each in compiled.values())
    return Report(target.name, len(absent), fits, peak, limit, memory)


def programs(config: AlphaGoConfig) -> Iterator[tuple[str, Sequence[Any]]]:
    """Each program's name, and the program followed by one device's arguments."""
    number = jax.ShapeDtypeStruct((), np.int32)

    def result(program: Any, *shapes: Any) -> Any:
        axis = [(devices.AXIS, devices.count())]
        return jax.make_jaxpr(program, axis_env=axis, return_shape=True)(*shapes)[1]

    for stage in ("policy", "rollout", "tree", "value"):
        with tempfile.TemporaryDirectory() as folder:  # Any game has the shapes of them all.
            empty = np.zeros((2, config.size, config.size), bool)
            game = Game("", empty, BLACK, config.komi, np.zeros(1, np.int16), 1, chosen=0)
            write_dataset([game], Path(folder), held_out=0)
            run = config.supervised(stage, folder).replace(tested=0)
            taught = SupervisedPrograms(run, Network(run.network))
            arguments = taught.sample(iteration=0, shares=1), number, number
        yield f"{stage}: replaying games", (taught.replay, *arguments)
        pool = result(taught.pool, *arguments)
        yield f"{stage}: learning", (taught.learn, taught.start_shapes[0], pool, *[number] * 3)

    network = Network(config.network("policy"))
    reinforce = ReinforcePrograms(config.reinforcing(), network)
    learner = reinforce.start_shapes[0]
    weights = learner.variables, learner.variables
    yield "reinforce: playing", (reinforce.play, *weights, number, number)
    games = result(reinforce.games_between, *weights, number, number)
    yield "reinforce: learning", (reinforce.learn, learner, games, *[number] * 3)
    play = value_games.program(Go(config.size, config.komi), network, config.positions)
    yield "positions: playing", (play, *weights, jax.ShapeDtypeStruct((2,), np.uint32))
    yield "searching", _search(config)


def _search(config: AlphaGoConfig) -> Sequence[Any]:
    networks = {name: Network(config.network(name)) for name in PARTS}

    def search(weights: dict[str, Variables]) -> driver.SearchResult:
        parts = {
            name: Model(networks[name], weights[name], config.size, config.komi, 0)
            for name in PARTS
        }
        system = AlphaGo.of(parts, config.search)
        positions = new_games(Go(config.size, config.komi), _GAMES).position
        settings, no_noise = system.search_config(_SIMULATIONS), jnp.zeros(_GAMES, bool)
        return driver.search(system.judges(), positions, jax.random.key(0), settings, no_noise)

    def first_weights() -> dict[str, Variables]:
        return {name: each.init(jax.random.key(0), config.size) for name, each in networks.items()}

    return devices.parallel(search), jax.eval_shape(first_weights)
