"""How often `final_score` after `loadsgf` gives a counted game's recorded result.

    python experiments/benchmarks/counting.py GAMES FOLDER "COMMAND" ["COMMAND"...]

Each command starts a GTP engine. It draws up to GAMES records of each kind from the folder, the
same ones every time. GNU Go and KataGo are told the rules that Zero reads in each record.
"""

import collections
import contextlib
import random
import re
import shlex
import sys
from pathlib import Path

import numpy as np

from zero import ZeroError, records
from zero.gtp.client import GtpClient
from zero.records import sgf
from zero.runtime.intervals import score_interval

SECONDS = 600


def lead_in(result):
    found = re.fullmatch(r"([BW])\+([0-9]+\.?[0-9]*)|0|0\.0", result)
    return None if found is None else float(found[2] or 0) * (-1 if found[1] == "W" else 1)


def draw(folder, most):
    """By kind, which is the board, the rules and whether there is a handicap."""
    paths, kinds = sorted(Path(folder).rglob("*.sgf"))[1::2], collections.defaultdict(list)
    random.Random(0).shuffle(paths)  # The other half served to develop the count.
    for path in paths[: 100 * most]:
        with contextlib.suppress(ZeroError):
            nodes = sgf.main_line(sgf.parse_tree(path.read_bytes())[0])
            terms, lead = records.terms_of(nodes, []), lead_in(records.information(nodes, "RE"))
            stones = "handicap" if "AB" in nodes[0].properties else "even"
            games = kinds[f"{terms.size}x{terms.size}, {terms.rules.name}, {stones}"]
            if lead is not None and len(games) < most:
                records.read_record(path)
                games.append((path, terms, lead))
    return {kind: games for kind, games in sorted(kinds.items()) if 4 * len(games) >= most}


def judged(command, games):
    words, territory = shlex.split(command), games[0][1].rules.counts_territory
    if "gnugo" in words[0]:
        words.append("--japanese-rules" if territory else "--chinese-rules")
    with contextlib.closing(GtpClient(words)) as engine:
        for path, terms, _ in games:
            engine.ask(f"loadsgf {path}", SECONDS)
            if "katago" in words[0]:
                engine.ask(f"kata-set-rules {'japanese' if territory else 'chinese'}", SECONDS)
            engine.ask(f"komi {terms.komi}", SECONDS)
            yield lead_in(engine.ask("final_score", SECONDS))


def share(are_right):
    low, high = score_interval(np.mean(are_right), len(are_right))
    return f"{np.mean(are_right):.0%} ({low:.0%} to {high:.0%})"


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    for kind, games in draw(sys.argv[2], int(sys.argv[1])).items():
        recorded = np.array([lead for *_, lead in games])
        print(f"{kind}: {len(games)} games")
        for command in sys.argv[3:]:
            leads = np.array(list(judged(command, games)))
            winner, exact = np.sign(leads) == np.sign(recorded), leads == recorded
            print(f"  winner {share(winner)}, margin {share(exact)}: {command[-50:]}", flush=True)
