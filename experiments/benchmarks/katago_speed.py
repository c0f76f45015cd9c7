"""How many positions a second a network evaluates in batches, with its input planes.

    python experiments/benchmarks/katago_speed.py NETWORK DATA

The positions are drawn from the data set DATA, on its commonest board size. For KataGo's own rate,
read `nnEvals/s` from `katago benchmark`.
"""

import sys

import jax
import numpy as np

import zero
from zero.diagnostics.timing import Work, rates
from zero.runtime import devices, process
from zero.runtime.hoisting import hoisted
from zero.supervised.data import sampling, stored

BATCH, CALLS, REPEATS = 32, 8, 3  # for each device


def main(network, data):
    process.configure()
    process.make_cores_devices(BATCH * process.cores(), BATCH * process.cores())
    model, size = zero.load_model(network), stored.read_summary(data).commonest_size
    split, count = stored.Split(data, size, held_out=None), devices.count() * CALLS * BATCH
    drawn = sampling.draw(split, np.random.default_rng(0), count, each=1)
    positions = jax.device_get(sampling.replay(sampling.gather(split, *drawn))[0])
    batches = devices.shard(jax.tree.map(lambda x: x.reshape(-1, BATCH, *x.shape[1:]), positions))
    weights = devices.replicate(model.variables)

    @devices.parallel
    def evaluate(weights, batches):
        first = jax.tree.map(lambda field: field[0], batches)
        return jax.lax.map(hoisted(model.network.evaluator(weights), first), batches)

    encode = devices.parallel(lambda batches: jax.lax.map(model.network.inputs, batches))
    works = {
        "evaluations": Work(lambda: evaluate(weights, batches), count),
        "inputs alone": Work(lambda: encode(batches), count),
    }
    for work in works.values():
        work.rate(0)
    for name, rate in rates(works, REPEATS, seconds=0).items():
        print(f"{size}x{size} on {devices.describe()}: {rate:,.0f} {name} a second")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
