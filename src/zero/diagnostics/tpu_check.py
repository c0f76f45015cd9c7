"""`zero tpu-check`: whether a config fits a TPU, and where the compiler thinks its time goes."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from zero.diagnostics import chips, cycles, turns
from zero.diagnostics.footprint import Footprint, footprint
from zero.models import load_model
from zero.nets.model import DEFAULT
from zero.runtime import process
from zero.selfplay.config import TrainConfig
from zero.selfplay.replay import Window
from zero.settings import differences, nested, walk

_SHRINKABLE = ("selfplay.games", "learner.batch_size", "replay.positions")


@dataclasses.dataclass(frozen=True)
class Report:
    """Every figure is for one chip. The cycles are estimates, and None if it doesn't fit."""

    tpu: str
    chips: int
    fits: bool
    hbm_bytes: int
    hbm_limit_bytes: int
    memory: dict[str, int]
    advice: dict[str, int] | None = None  # settings with which it fits
    network_share: float | None = None
    cycles: dict[str, float] | None = None  # of one simulation in every game, by part
    charged: dict[str, float] | None = None  # of those, the ones with no estimate, by kind
    iteration_cycles: dict[str, float] | None = None
    turns: dict[str, float] | None = None
    turns_measured_with: str | None = None


def check(
    config: TrainConfig, tpu: str, model: str | None = None, say: Callable[[str], None] = print
) -> Report:
    """Of the last stage, whose network is the largest, on the run's own board.

    `model` plays the games that measure the loops. By default the shipped one, on its board.
    """
    config = config.of_each_stage()[-1].replace(selfplay={"sizes": ()})
    target = chips.slice_named(tpu)
    process.configure()
    trained = load_model(model or DEFAULT)
    absent, limit = chips.absent_devices(target), target.chip.memory
    say(f"Compiling for a {target.name}")
    found = footprint(config, absent)
    report = Report(target.name, len(absent), found.fits(limit), found.peak, limit, found.parts)
    if not report.fits:
        say("It doesn't fit. Looking for settings that do")
        return dataclasses.replace(report, advice=_advice(config, found, absent, limit))

    if model or trained.size == config.size:
        model = model or DEFAULT
        say(f"Measuring the loops with the model {model}")
        counts = turns.measured(config, trained, config.selfplay.games // len(absent))
    else:
        counts = turns.assumed(config)
    play = cycles.costs(str(found.play.text), target.chip, counts)
    store, learn = (
        sum(
            cost.cycles
            for cost in cycles.costs(str(program.text), target.chip, counts | {"tree": 1})
        )
        for program in (found.store, found.learn)
    )
    simulations = config.selfplay.moves * config.search.simulations
    parts = per_simulation(((cost.part, cost.cycles) for cost in play), simulations)
    charges = ((cost.charged_as, cost.cycles) for cost in play if cost.charged_as)
    positions = config.selfplay.moves * config.selfplay.games
    return dataclasses.replace(
        report,
        network_share=parts["network"] / sum(parts.values()),
        cycles=parts,
        charged=per_simulation(charges, simulations),
        iteration_cycles={
            "play": sum(parts.values()) * simulations,
            "store": store,
            "learn": learn * positions * config.learner.reuse / config.learner.batch_size,
        },
        turns=counts,
        turns_measured_with=model,
    )


def per_simulation(costs: Iterable[tuple[str, float]], simulations: int) -> dict[str, float]:
    """Sums by name, largest first."""
    sums: dict[str, float] = collections.defaultdict(float)
    for name, cost in costs:
        sums[name] += cost / simulations
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


def _advice(
    asked: TrainConfig, found: Footprint, absent: Sequence[Any], limit: int
) -> dict[str, int] | None:
    """Halves the setting that saves the most, until the compiler agrees. None if nothing helps."""
    config, count = asked, len(absent)
    while not found.fits(limit):
        guess = functools.partial(_guessed_bytes, config, found)
        while True:  # Guesses in proportion, since each compilation takes a minute.
            halved = [
                config.replace(**nested({name: half * count}))
                for name, _, value in walk(config)
                if name in _SHRINKABLE and (half := value // (2 * count))
            ]
            if not halved:
                return None
            config = min(halved, key=lambda smaller: sum(guess(smaller)))
            window, games, batch = guess(config)
            if window + max(games, batch) <= limit:
                break
        found = footprint(config, absent)
    return {name: new for name, _, new in differences(asked, config)}


def _guessed_bytes(compiled: TrainConfig, found: Footprint, other: TrainConfig) -> list[float]:
    """Of the other config's window, games and batch."""

    def sizes(config: TrainConfig) -> tuple[int, int, int]:
        rows = Window(config.size, config.selfplay, config.replay).rows
        return rows * config.selfplay.games, config.selfplay.games, config.learner.batch_size

    parts = found.parts
    takes = parts["resident"] + parts["store"], parts["play"] + parts["rounds"], parts["learn"]
    scales = (new / old for new, old in zip(sizes(other), sizes(compiled), strict=True))
    return [size * scale for size, scale in zip(takes, scales, strict=True)]
