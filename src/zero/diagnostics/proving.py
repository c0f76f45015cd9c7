"""`zero prove`: all that should be known of an accelerator before a long run on it."""

import dataclasses
import importlib.metadata
import importlib.util
import tempfile
from collections.abc import Generator, Iterator
from typing import Any

import jax

from zero.diagnostics import estimate, smoke, timing
from zero.diagnostics.bench import Bench
from zero.diagnostics.beside_pgx import PgxSelfPlay
from zero.errors import ZeroError
from zero.run import rater
from zero.run.task import Say
from zero.runtime import devices, metrics
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.config import TrainConfig
from zero.training import train_model

FORMAT_VERSION = 1
_REPEATS = 3
_TIMED_MOVES = 4  # in a round, so that even a slow device is timed in seconds
_OTHER_BATCHES = (0.25, 2)  # times the preset's games
_RATED_MODELS = 4

Part = tuple[str, Any]


def prove(config: TrainConfig, minutes: float, say: Say) -> Iterator[Part]:
    """Yields each part of the result, by name, as soon as it is known."""
    device = smoke.accelerator()
    versions = {name: importlib.metadata.version(name) for name in ("zero-go", "jax", "jaxlib")}
    yield "machine", {"devices": devices.describe(), "platform": devices.platform(), **versions}
    yield "settings", dataclasses.asdict(config.replace(init_from=None, opponents=()))

    say(f"Step 1 of 4: comparing {devices.describe()} with the CPU.")
    findings = []
    for finding in smoke.findings(device):
        say(finding.line())
        findings.append(finding._asdict())
    yield "comparison", findings

    say("Step 2 of 4: timing self-play, beside the network alone and beside pgx.")
    timed = config.replace(selfplay={"moves": _TIMED_MOVES})
    speed = yield from _speed(timed, say)
    yield "speed", speed
    rate = estimate.measured_rate(config, speed["selfplay"], speed["learner"])
    expected = estimate.estimate(config, rate)
    say(" ".join(expected.sentences()))
    yield "estimate", dataclasses.asdict(expected)

    say("Step 3 of 4: trying other numbers of games at once.")
    others = {int(share * config.selfplay.games) for share in _OTHER_BATCHES}
    rates = {games: _rate_with(games, timed, say) for games in sorted(others)}
    yield "simulations_a_second_by_games", rates | {config.selfplay.games: speed["selfplay"]}

    say(f"Step 4 of 4: training for {minutes:g} minutes.")
    between = max(1, round(60 * minutes / _RATED_MODELS / expected.iteration_seconds))
    yield "training", _training(config.replace(minutes=minutes, model_interval=between))


def _speed(config: TrainConfig, say: Say) -> Generator[Part, None, dict[str, Any]]:
    bench = Bench(config, say=say)
    rates = bench.measure(_REPEATS)
    found = dataclasses.asdict(rates) | {"share_of_the_network": rates.selfplay / rates.network}
    say(f"Self-play runs at {found['share_of_the_network']:.0%} of the network's own rate.")
    yield "speed", found  # in case pgx fails
    if importlib.util.find_spec("pgx") is None:
        say("pgx is not installed, so it is not timed. The extra `prove` has it.")
        return found
    works = {"zero": bench.selfplay(), "pgx": PgxSelfPlay(bench.config).work(bench.weights)}
    beside = timing.rates(works, _REPEATS, seconds=0)
    say(f"That is {beside['zero'] / beside['pgx']:.1f} times the rate of pgx with stock mctx.")
    return found | {"pgx": beside["pgx"], "times_pgx": beside["zero"] / beside["pgx"]}


def _rate_with(games: int, config: TrainConfig, say: Say) -> float | None:
    """None if so many games don't suit the devices."""
    try:
        work = Bench(config.replace(selfplay={"games": games})).selfplay()
        rate = timing.rates({games: work}, _REPEATS, seconds=0)[games]
    except (ZeroError, jax.errors.JaxRuntimeError) as error:
        say(f"{games:,} games don't run: {str(error).splitlines()[0]}")
        return None
    say(f"{games:,} games make {rate:,.0f} simulations a second.")
    return rate


def _training(config: TrainConfig) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        train_model(config, folder)
        run = RunDirectory(folder)
        lines, curve = metrics.read(run), rater.stored_curve(run)
    return {"first": lines[0], "last": lines[-1], "elo": [point._asdict() for point in curve]}
