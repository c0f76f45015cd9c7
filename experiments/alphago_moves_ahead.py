"""Does a policy network gain from predicting three moves, as DarkForest did, and not only one?

    python experiments/alphago_moves_ahead.py RUN

RUN is a run of `zero alphago` with its policy stage. The same command resumes.
"""

import sys
from pathlib import Path

import results

import zero
from zero.alphago.pipeline import finished, stored_pipeline


def main(run, out, games):
    pipeline, data, points = stored_pipeline(run), run / "games", []
    folders = {1: out / "policy-1", 3: out / "policy-3"}
    for ahead in folders:
        if ahead == pipeline.policy.moves_ahead:
            folders[ahead] = finished(run, "policy")
        else:
            config = pipeline.replace(policy={"moves_ahead": ahead}).supervised("policy", data)
            zero.train_model(config, folders[ahead])
    models = [zero.load_model(folder) for folder in folders.values()]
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
