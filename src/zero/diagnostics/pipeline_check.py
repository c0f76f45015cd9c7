"""`zero tpu-check` for the 2016 pipeline: every stage's programs, compiled for absent TPUs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from zero.alphago import value_games
from zero.alphago.config import AlphaGoConfig
from zero.alphago.reinforce import Reinforce
from zero.alphago.system import PARTS, AlphaGo
from zero.diagnostics import chips
from zero.diagnostics.footprint import compile_call
from zero.diagnostics.tpu_check import Report
from zero.go import BLACK, Go
from zero.nets.model import Model
from zero.nets.network import Variables
from zero.networks import build
from zero.runtime import devices, process
from zero.runtime.devices import Call
from zero.search import driver
from zero.search.result import SearchResult
from zero.selfplay.games import new_games
from zero.supervised.config import SupervisedConfig
from zero.supervised.data.game import Game
from zero.supervised.data.importing import write_dataset
from zero.supervised.task import Supervised

_GAMES, _SIMULATIONS = 16, 1600  # of the search that is compiled, on each chip


def check(config: AlphaGoConfig, tpu: str) -> Report:
    """The report gives each program's memory. They run one at a time."""
    target = chips.slice_named(tpu)
    process.configure()
    absent, limit = chips.absent_devices(target), target.chip.memory
    with devices.targeting(absent):
        compiled = {name: compile_call(call) for name, call in programs(config)}
    memory = {
        name: each.arguments + each.results + each.scratch + each.code
        for name, each in compiled.items()
    }
    peak = max(memory.values())
    fits = peak <= limit and all(each.text for each in compiled.values())
    return Report(target.name, len(absent), fits, peak, limit, memory)


def supervised_programs(name: str, config: SupervisedConfig) -> Iterator[tuple[str, Call]]:
    with tempfile.TemporaryDirectory() as folder:  # One game gives the shapes of any data set.
        empty = np.zeros((2, config.size, config.size), bool)
        game = Game("", empty, BLACK, config.komi, np.zeros(1, np.int16), 1, chosen=0)
        write_dataset([game], Path(folder), held_out=0)
        config = config.replace(data=folder, tested=0)
        learn, replay = Supervised(config, build(config.network)).programs
    yield f"{name}: replaying games", replay
    yield f"{name}: learning", learn


def programs(config: AlphaGoConfig) -> Iterator[tuple[str, Call]]:
    for stage in ("policy", "rollout", "tree", "value"):
        yield from supervised_programs(stage, config.supervised(stage, ""))
    learn, play = Reinforce(config.reinforcing()).programs
    yield "reinforce: playing", play
    yield "reinforce: learning", learn
    network = build(config.network("policy"))
    program = value_games.program(Go(config.size, config.komi), network, config.positions)
    weights, key = network.shapes(config.size), jax.ShapeDtypeStruct((2,), np.uint32)
    yield "positions: playing", Call(program, (weights, weights, key))
    yield "searching", _search(config)


def _search(config: AlphaGoConfig) -> Call:
    networks = {name: build(config.network(name)) for name in PARTS}

    def search(weights: dict[str, Variables]) -> SearchResult:
        parts = {
            name: Model(networks[name], weights[name], config.size, config.komi, 0)
            for name in PARTS
        }
        system = AlphaGo.of(parts, config.search)
        positions = new_games(Go(config.size, config.komi), _GAMES).position
        settings, no_noise = system.search_config(_SIMULATIONS), jnp.zeros(_GAMES, bool)
        return driver.search(system.evaluator(), positions, jax.random.key(0), settings, no_noise)

    shapes = {name: network.shapes(config.size) for name, network in networks.items()}
    return Call(devices.parallel(search), (shapes,))
