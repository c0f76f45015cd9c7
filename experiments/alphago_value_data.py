"""Does a value network learn whole games by heart, and does one position a game prevent that?

    python experiments/alphago_value_data.py RUN

RUN is a finished run of `zero alphago`. Each network takes the same steps, and is judged on the
kind of position that it learned from. The same command resumes.
"""

import sys
from pathlib import Path

import results

import zero
from zero.alphago.config import stored_pipeline
from zero.data.stored import Split
from zero.train.held_out import measure

# The stage that holds the games, and whether only one position of each is used.
DATA = {
    "experts, whole": ("games", False),
    "generated, one position": ("positions", True),
    "generated, whole": ("positions", False),
}


def main(run, out, positions):
    pipeline, points = stored_pipeline(run), []
    for number, (name, (stage, one_per_game)) in enumerate(DATA.items()):
        config = pipeline.supervised("value", run / stage).replace(
            one_per_game=one_per_game,
            init_from=str(run / "policy") if pipeline.value.from_policy else None,
        )
        model = zero.train_model(config, out / f"value-{number}")
        for side, held_out in [("trained on", False), ("held out", True)]:
            found = measure(
                model, Split(run / stage, config.size, held_out), positions, one_per_game
            )
            points += results.predicted(side, name, found)[1:]
    results.publish(out, points, "Games")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[1], "experiments/value-data"), positions=10_000)
