"""Does a policy network gain from predicting three moves, as DarkForest did, and not only one?

    python experiments/alphago_moves_ahead.py RUN

RUN is a run of `zero alphago` with its policy stage. The same command resumes.
"""

import sys
from pathlib import Path

import results

import zero
from zero.alphago.config import stored_pipeline


def main(run, out, games):
    pipeline, data, models, points = stored_pipeline(run), run / "games", [], []
    for ahead in (1, 3):
        config = pipeline.replace(policy={"moves_ahead": ahead}).supervised("policy", data)
        is_trained = ahead == pipeline.policy.moves_ahead
        models.append(
            zero.load_model(run / "policy")
            if is_trained
            else zero.train_model(config, out / f"policy-{ahead}")
        )
    ratings = zero.rate_players(models, games=games, simulations=1, out=out / "games")
    for name, model, rating in zip(("one", "three"), models, ratings, strict=True):
        points.append(results.rated("Elo, with no search", "policy", name, rating))
        accuracy, _ = results.predicted("policy", name, zero.measure_predictions(model, data))
        points.append(accuracy)
    results.publish(out, points, "Moves predicted")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[1], "experiments/moves-ahead"), games=400)
