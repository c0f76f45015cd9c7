"""Which search teaches more in the same time? Trains `smoke` with each: about 11 minutes."""

from pathlib import Path

import zero


def main(config, out, games):
    models = {}
    for algorithm in ("gumbel", "puct"):
        changed = config.replace(search={"algorithm": algorithm})
        models[algorithm] = zero.train_model(changed, out / algorithm)
    for algorithm, model in models.items():
        result = zero.play_match(model, "random", games=games, simulations=2)
        print(f"trained with {algorithm}: won {result.wins} of {games} against random")
    print("gumbel against puct:", zero.play_match(*models.values(), games=games, simulations=2))


if __name__ == "__main__":
    main(zero.preset("smoke"), Path("runs/gumbel-or-puct"), games=100)
