"""Compares KataGo's networks under Zero with KataGo's own `kata-raw-nn`, on real games.

    KATAGO_PREFIX=PREFIX python -m tests.nets.check_katago FOLDER...

Each folder holds records of one size. A tenth of the 500 positions are chosen for each of a ko, a
pass and a handicap, as far as the games have them.
"""

import collections
import random
import sys
from pathlib import Path

import numpy as np

import zero
from tests import katago
from zero import records
from zero.runtime import process

POSITIONS = 500
KINDS = {
    "ko": lambda line: line.position(line.to_play, 0).ko.any(),
    "pass": lambda line: (
        line.has_passed(1 - line.to_play) and not line.previous.has_passed(line.to_play)
    ),
    "handicap": lambda line: any(not step.move and step.board.any() for step in line.backwards()),
}


def drawn(folder, count, chance):
    """One position from each of `count` games."""
    files = sorted(Path(folder).rglob("*.sgf"))
    wanted, found = dict.fromkeys(KINDS, count // 10), []
    for tried in range(20 * count):
        if len(found) == count:
            break
        try:
            record = records.parse_record(chance.choice(files).read_bytes())
        except zero.ZeroError:
            continue
        steps = list(record.line.backwards())[::-1]
        moves = [step for step in steps if step.move]
        setups = [step for step in steps if not step.move and step.board.any()]
        is_plain = all(step.moves == 0 and step.board.min() == 0 for step in setups)
        if not moves or not is_plain or moves[0].move.colour != len(setups):
            continue
        # A finished game is no position to judge.
        ends = (
            at for at in range(1, len(moves)) if moves[at].move.action == moves[at - 1].move.action
        )
        moves = moves[: next(ends, None)]
        chance.shuffle(moves)
        special = (
            (kind, line) for kind in KINDS if wanted[kind] for line in moves if KINDS[kind](line)
        )
        kind, line = next(special, (None, moves[0]))
        if kind:
            wanted[kind] -= 1
        if kind or len(found) + sum(wanted.values()) < count or tried > 3 * count:
            found.append((line, round(2 * record.komi) / 2))
    return found


def main(folders):
    process.configure()
    chance = random.Random(0)
    counts = [len(part) for part in np.array_split(range(POSITIONS), len(folders))]
    sets = [drawn(folder, count, chance) for folder, count in zip(folders, counts, strict=True)]
    lines = [line for positions in sets for line, _ in positions]
    print(collections.Counter(f"{line.size}x{line.size}" for line in lines))
    print({kind: sum(map(bool, map(has, lines))) for kind, has in KINDS.items()})
    for network in (katago.B6C96, katago.B10C128, katago.B28C512):
        model, pairs = zero.load_model(network), []
        for positions in sets:
            arguments = list(zip(*positions, strict=True))
            theirs = katago.raw_views(network, *arguments)
            pairs += zip(katago.our_views(model, *arguments), theirs, strict=True)
        same = np.array(
            [ours["policy"].argmax() == theirs["policy"].argmax() for ours, theirs in pairs]
        )
        gaps = {
            name: np.array([np.abs(ours[name] - theirs[name]).max() for ours, theirs in pairs])
            for name in pairs[0][0]
        }
        print(
            f"{network.name}: the same top move in {same.mean():.1%}, "
            f"and a win rate within 0.01 in {np.mean(gaps['win_rate'] <= 0.01):.1%}"
        )
        print("  largest gaps:", {name: f"{gap.max():.5f}" for name, gap in gaps.items()})
        for at in np.flatnonzero(~same | (gaps["policy"] > 1e-3) | (gaps["win_rate"] > 1e-3)):
            line, policy, win_rate = lines[at], gaps["policy"][at], gaps["win_rate"][at]
            print(
                f"  {at}: {line.size}x{line.size}, move {line.moves}: {policy=:.4f} {win_rate=:.4f}"
            )
        sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1:])
