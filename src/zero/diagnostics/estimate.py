"""What a preset will cost and buy on a machine, from the rate at which that computes."""

import dataclasses
import math

from zero import networks
from zero.run import reference
from zero.runtime.progress import clock
from zero.search import driver
from zero.selfplay.config import TrainConfig


@dataclasses.dataclass(frozen=True)
class Estimate:
    teraflops_per_second: float
    iteration_seconds: float  # in the first stage
    run_seconds: float | None  # None, like the next two, for a run with no limit
    run_teraflops: float | None
    elo: float | None  # over the untrained network; None too where there is no reference

    def sentences(self) -> list[str]:
        said = [
            f"At {self.teraflops_per_second:,.3g} teraflops a second, an iteration takes an "
            f"estimated {self.iteration_seconds:,.3g} seconds."
        ]
        if self.run_seconds is not None:
            said += [
                f"The run takes {clock(self.run_seconds)}, and {self.run_teraflops:,.0f} teraflops."
            ]
        if self.elo is not None and self.run_teraflops is not None:
            is_beyond = self.run_teraflops > reference.CURVE[-1][0]
            doubt = ", or less: that is extrapolated from a shorter run" * is_beyond
            said += [f"Expect roughly {round(self.elo, -2):,.0f} Elo on its own curve{doubt}."]
        return said


def iteration_teraflops(config: TrainConfig) -> float:
    """A position that is learned from counts as three evaluations."""
    network = networks.build(config.network)
    each = driver.evaluations(config.search) + 3 * config.learner.reuse
    boards = [config.on_board(size) for size in config.round_sizes]
    flops = sum(board.selfplay.games * network.flops(board.size) for board in boards)
    return each * config.selfplay.moves * flops / 1e12


def estimate(config: TrainConfig, teraflops_per_second: float) -> Estimate:
    first = iteration_teraflops(config.after([at for at in config.stages() if not at.teraflops]))
    limits = [config.teraflops, config.minutes and config.minutes * 60 * teraflops_per_second]
    if config.iterations is not None:
        limits.append(_teraflops_after(config, config.iterations))
    total = min((limit for limit in limits if limit is not None), default=None)
    return Estimate(
        teraflops_per_second,
        iteration_seconds=first / teraflops_per_second,
        run_seconds=None if total is None else total / teraflops_per_second,
        run_teraflops=total,
        elo=reference.expected_elo(total) if total and reference.applies_to(config) else None,
    )


def _teraflops_after(config: TrainConfig, iterations: int) -> float:
    total, stages = 0.0, config.stages()
    for begun, end in enumerate([*(stage.teraflops for stage in stages), math.inf]):
        each = iteration_teraflops(config.after(stages[:begun]))
        taken = iterations if math.isinf(end) else max(0, math.ceil((end - total) / each))
        total, iterations = total + min(taken, iterations) * each, max(0, iterations - taken)
    return total


def measured_rate(config: TrainConfig, simulations: float, positions: float) -> float:
    """Teraflops a second, from a benchmark's rates of self-play and of the learner."""
    moves = config.selfplay.games * config.selfplay.moves
    seconds = moves * (config.search.simulations / simulations + config.learner.reuse / positions)
    return iteration_teraflops(config.replace(selfplay={"sizes": ()})) / seconds
