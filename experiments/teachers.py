"""On 19x19, what teaches most for its compute: professionals, a teacher, or self-play?

    python experiments/teachers.py RECORDS TEACHER [TERAFLOPS]

RECORDS holds 19x19 games, and TEACHER is a model, such as KataGo's b6c96. Each way trains the `cpu`
preset's network, and the teacher's labelling counts as part of its way's compute. The same command
resumes.
"""

import json
import sys
from pathlib import Path

import zero

LABELLING_SHARE = 0.4  # of the compute of the way that has a teacher
SIMULATIONS = 16


def main(
    records, teacher, out, teraflops, games, size=19, opponent="gnugo", held_out=0.05, **changes
):
    games_of = out / "records"
    if not games_of.exists():
        zero.make_dataset(records, games_of, held_out=held_out)
    labelled = out / "labelled"
    if not labelled.exists():
        teacher = zero.load_model(teacher)
        positions = int(LABELLING_SHARE * teraflops * 1e12 / teacher.flops(size))
        zero.make_dataset(
            games_of, labelled, held_out=held_out, teacher=teacher, positions=positions
        )
    labelling = json.loads((labelled / "dataset.json").read_text())["teacher_teraflops"]

    def taught(data, teraflops):
        return zero.supervised_preset(
            "cpu", data, size=size, teraflops=teraflops, steps=50, tested=0
        )

    ways = {
        "professionals": taught(games_of, teraflops),
        "teacher": taught(labelled, teraflops - labelling),
        "self-play": zero.preset("cpu", size=size, teraflops=teraflops, rating_share=0),
    }
    models = {
        name: zero.train_model(config.replace(**changes), out / name)
        for name, config in ways.items()
    }
    print(f"Way, at {teraflops:g} teraflops | Moves predicted | Brier score | Against {opponent}")
    for name, model in models.items():
        found = zero.measure_predictions(model, games_of, size=size)
        # A rating job keeps its games, and its first player's counts are the match's.
        ours, _ = zero.rate_players(
            [(model, SIMULATIONS), opponent], games=games, out=out / "games", size=size
        )
        accuracy = "{:.1%} ({:.1%} to {:.1%})".format(found.accuracy, *found.accuracy_interval)
        brier = "{:.3f} ({:.3f} to {:.3f})".format(found.value_error, *found.value_error_interval)
        print(f"{name} | {accuracy} | {brier} | {ours.wins}-{ours.losses}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    budget = float(sys.argv[3]) if sys.argv[3:] else 120
    main(sys.argv[1], sys.argv[2], Path(f"runs/teachers-{budget:g}"), budget, games=8)
