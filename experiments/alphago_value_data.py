"""Does a value network learn whole games by heart, and does one position a game prevent that?

    python experiments/alphago_value_data.py RUN

RUN is a finished run of `zero alphago`. As in the paper, each network has equally many positions
and takes the same steps, so those with whole games have few games. The same command resumes.
"""

import sys
from pathlib import Path

import numpy as np
import results

import zero
from zero.alphago.pipeline import finished, stored_pipeline
from zero.supervised.data.importing import write_dataset
from zero.supervised.data.stored import Split
from zero.supervised.held_out import measure


def main(run, out, positions):
    pipeline, points = stored_pipeline(run), []
    size, generated = pipeline.size, run / "positions"
    # The network, the games that taught it, and those that they were taken from.
    arms = {"generated, one position": (finished(run, "value"), generated, generated)}
    for name, source in {"generated": generated, "experts": run / "games"}.items():
        few = few_games(source, size, len(Split(generated, size, False)), out / f"{name}-games")
        config = pipeline.supervised("value", few).replace(
            one_per_game=False,
            tested=0,
            init_from=str(run / "policy") if pipeline.value.from_policy else None,
        )
        zero.train_model(config, out / name)
        arms[f"{name}, whole"] = out / name, few, source
    for name, (model, taught, source) in arms.items():
        sides = {"trained on": Split(taught, size, False), "held out": Split(source, size, True)}
        for side, games in sides.items():
            # A generated game is judged at its marked position, so that the two can be compared.
            found = measure(zero.load_model(model), games, positions, source == generated)
            points += results.predicted(side, name, found)[1:]
    results.publish(out, points, "Games")


def few_games(source, size, positions, out):
    """A data set of just enough of the source's training games to have that many positions."""
    if not out.exists():
        games = Split(source, size, held_out=False)
        order = np.random.default_rng(0).permutation(len(games))
        count = 1 + np.searchsorted(games.lengths[order].cumsum(), positions)
        write_dataset((games[index] for index in order[:count]), out, held_out=0)
    return out


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[1], "experiments/value-data"), positions=10_000)
