"""Does the recipe learn as well with an accelerator's precision and layouts?

    python experiments/bfloat16.py LABELLED [TERAFLOPS [SEEDS]]

It trains on four virtual CPU devices, both as a CPU does and as a GPU would: in bfloat16, with
plain convolutions and the learner in a loop on the device. It measures the runs by the teacher's
labels in the data set LABELLED, at a quarter, a half and all of their compute. It resumes.
"""

import contextlib
import sys
from pathlib import Path

import curves
import jax
import results

import zero
from zero.runtime import devices, process

WAYS = {"float32": contextlib.nullcontext, "bfloat16": lambda: devices.imitating("gpu")}
FIGURES = {"agreement": "The teacher's top move", "score_error": "Score error, in points"}


def main(config, data, out, seeds):
    points = []
    for seed in range(seeds):
        for name, way in WAYS.items():
            run = out / f"{name}-{seed}"
            with way():
                zero.train_model(config.replace(seed=seed), run)
            for path, teraflops in curves.models_of(run, 2).items():
                found = zero.measure_predictions(path, data, size=config.size).teacher
                for figure, title in FIGURES.items():
                    value, interval = getattr(found, figure), getattr(found, f"{figure}_interval")
                    series = f"{name}, seed {seed}"
                    points.append(results.Point(title, series, teraflops, value, *interval))
    results.publish(out, points, "Teraflops of training")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    labelled, teraflops, seeds = *sys.argv[1:], *["8", "2"][len(sys.argv) - 2 :]
    jax.config.update("jax_num_cpu_devices", 4)
    process.configure()
    small = {"network": {"channels": 16}, "rating_share": 0, "model_interval": 10}
    main(
        zero.preset("cpu", teraflops=float(teraflops), **small),
        labelled,
        Path("runs/bfloat16"),
        int(seeds),
    )
