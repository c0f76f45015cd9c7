"""How much of self-play is the network, here and with pgx and stock mctx?

    python experiments/beside_pgx/self_play.py          # measured on this machine's CPU
    python experiments/beside_pgx/self_play.py v5e-8    # by the TPU compiler's estimates

Both sides run one network under `pmap`, with its weights as an argument, in the same Gumbel search.
"""

import sys

import jax
import numpy as np

import zero
from zero.diagnostics import chips, cycles, footprint, tpu_check
from zero.diagnostics.bench import Bench
from zero.diagnostics.beside_pgx import PgxSelfPlay
from zero.diagnostics.timing import rates
from zero.runtime import devices, process

CPU = zero.preset(
    "cpu", search={"simulations": 32, "root_moves": 16}, selfplay={"games": 128, "moves": 4}
)
REPEATS = 15  # Short and many, so that a drifting machine treats all alike.


def measure(config):
    process.make_cores_devices(config.selfplay.games, config.learner.batch_size)
    ours, theirs = Bench(config), PgxSelfPlay(config)
    with_stock = Bench(config.replace(search={"backend": "mctx"}))
    works = {"zero": ours.selfplay(), "zero with stock mctx": with_stock.selfplay()}
    works["pgx with stock mctx"] = theirs.work(ours.weights)
    found = rates({"network": ours.network(), **works}, REPEATS, seconds=0)
    ceiling, simulations = found.pop("network"), config.search.simulations
    print(f"{devices.describe()}, median of {REPEATS} runs. The network alone: {ceiling:,.0f}/s")
    for name, rate in found.items():
        evaluations = (simulations + 1) / simulations  # Every search also evaluates its root.
        outside = 1e6 * (1 / rate - evaluations / ceiling)
        print(f"{name}: {rate:,.0f} simulations/s, {rate / ceiling:.1%}; {outside:.1f} us outside")


def estimate(config, tpu):
    ours = tpu_check.check(config, tpu, say=lambda line: None)
    target = chips.slice_named(tpu)
    absent = chips.absent_devices(target)
    with devices.targeting(absent):
        theirs = PgxSelfPlay(config)
        weights = jax.eval_shape(lambda: theirs.network.init(jax.random.key(0), config.size))
        arguments = weights, jax.eval_shape(theirs.start)
        compiled = footprint.compile_call(devices.Call(devices.parallel(theirs.play), arguments))
    # pgx's loop is its scoring fill. It is charged our turns, though each goes half as far.
    costs = cycles.costs(compiled.text, target.chip, ours.turns | {"rules": ours.turns["flood"]})
    simulations = config.selfplay.moves * config.search.simulations
    parts = tpu_check.per_simulation(((cost.part, cost.cycles) for cost in costs), simulations)
    print(f"{config.preset} on a {tpu}, with the turns {ours.turns}")
    for name, spent in {"zero": ours.cycles, "pgx with stock mctx": parts}.items():
        millions = ", ".join(f"{part} {spent[part] / 1e6:.2f}" for part in cycles.PARTS)
        share = spent["network"] / np.sum(list(spent.values()))
        print(f"  {name}: {millions} million cycles; the network has {share:.1%}", flush=True)


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    process.configure()
    if sys.argv[1:]:
        for preset in ("tpu-9x9", "tpu-19x19"):
            estimate(zero.preset(preset), sys.argv[1])
    else:
        measure(CPU)
