import argparse
import dataclasses
import functools
import json
import sys
from typing import TYPE_CHECKING

from zero.cli import own_code, preset_flags
from zero.selfplay.presets import DEFAULT_PRESET

if TYPE_CHECKING:
    from zero.diagnostics.bench import Rates

_REPEATS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [FLAG ...]"
    add = parser.add_argument
    add("--model", metavar="M", help="time this model, in the place of the preset's network")
    add("--trace", metavar="D", help="write a profile to this folder, for Perfetto or XProf")
    add("--json", action="store_true", help="print the rates as JSON")
    own_code.add_network(parser)
    preset_flags.add(parser, DEFAULT_PRESET)


def run(arguments: argparse.Namespace) -> None:
    from zero.diagnostics import estimate
    from zero.diagnostics.bench import Bench
    from zero.models import load_model
    from zero.runtime import paths, pod, process

    config = preset_flags.config_of(arguments)
    trace = None if arguments.trace is None else paths.local(arguments.trace)
    say = functools.partial(print, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    process.configure()
    process.make_cores_devices(config.selfplay.games, config.learner.batch_size)
    with pod.joined():
        network = own_code.load(arguments.network)
        model = None if arguments.model is None else load_model(arguments.model, network=network)
        rates = Bench(config, model, say).measure(_REPEATS, trace)
    if arguments.json:
        return print(json.dumps(dataclasses.asdict(rates)))
    print(_table(rates))
    if model is None:
        rate = estimate.measured_rate(config, rates.selfplay, rates.learner)
        print(*estimate.estimate(config, rate).sentences(), sep="\n")


def _table(rates: "Rates") -> str:
    weights = "trained" if rates.is_trained else "untrained"
    return "\n".join(
        [
            f"Each second on {rates.devices}, with {weights} weights. Median of {_REPEATS} runs.",
            f"rules     {rates.rules:12,.0f} moves",
            f"network   {rates.network:12,.0f} evaluations, the ceiling",
            f"search    {rates.search:12,.0f} simulations, {rates.search / rates.network:.1%}",
            f"self-play {rates.selfplay:12,.0f} simulations, {rates.selfplay / rates.network:.1%}",
            f"learner   {rates.learner:12,.0f} positions",
        ]
    )
