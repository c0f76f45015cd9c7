"""KataGo itself, from conda-forge, as the oracle for its networks.

KATAGO_PREFIX names the environment that `micromamba create -c conda-forge 'katago=*=cpu*'` made.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from zero.go.coordinates import COLOUR_LETTERS, vertex

PREFIX = Path(os.environ.get("KATAGO_PREFIX", "/nonexistent"))
_MODELS = PREFIX / "etc/conda/test-files/katago/0/cpp/tests/models"
B6C96 = _MODELS / "g170-b6c96-s175395328-d26788732.bin.gz"
B10C128 = _MODELS / "g170e-b10c128-s1141046784-d204142634.bin.gz"
B28C512 = next(PREFIX.glob("var/katago/weights/kata1-b28*"), None)
needs_katago = pytest.mark.skipif(not B6C96.exists(), reason="KATAGO_PREFIX holds no KataGo")

_SETTINGS = {
    "koRule": "POSITIONAL",
    "scoringRule": "AREA",
    "taxRule": "NONE",
    "multiStoneSuicideLegal": "false",
    "hasButton": "false",
    "whiteHandicapBonus": "0",
    "friendlyPassOk": "false",
    "logAllGTPCommunication": "false",
    "logSearchInfo": "false",
    "numSearchThreads": "1",
    "maxVisits": "1",
    "policyOptimism": "0",
    "rootPolicyOptimism": "0",
}


def raw_views(network, lines, komis):
    """What `kata-raw-nn` says of each `Line`, for its side to move."""
    commands = []
    for line, komi in zip(lines, komis, strict=True):
        commands += [f"boardsize {line.size}", "clear_board", f"komi {komi}"]
        for step in reversed(list(line.backwards())):
            if step.move:
                colour, action = step.move
                commands.append(f"play {COLOUR_LETTERS[colour]} {vertex(action, line.size)}")
            elif step.board.any():
                assert step.board.min() == 0, "only a handicap can be set up"
                stones = (vertex(point, line.size) for point in np.flatnonzero(step.board))
                commands.append(f"set_free_handicap {' '.join(stones)}")
        commands.append("kata-raw-nn 0")
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "gtp.cfg")
        config.write_text("".join(f"{name} = {value}\n" for name, value in _SETTINGS.items()))
        done = subprocess.run(
            [PREFIX / "bin/katago", "gtp", "-model", network, "-config", config],
            input="\n".join(commands) + "\n",
            capture_output=True,
            text=True,
            cwd=folder,
        )
    assert done.returncode == 0 and "\n? " not in done.stdout, done.stderr + done.stdout[-500:]
    answers = [answer.split() for answer in done.stdout.split("= symmetry")[1:]]
    return [_view(words, line) for words, line in zip(answers, lines, strict=True)]


def _view(words, line):
    def after(name, count=1):
        return np.array(words[words.index(name) + 1 :][:count], float)

    points, sign = line.size**2, 2 * line.to_play - 1
    return {
        "policy": np.nan_to_num(np.append(after("policy", points), after("policyPass"))),
        "win_rate": (1 + sign * (after("whiteWin") - after("whiteLoss"))[0]) / 2,
        "score": sign * after("whiteLead")[0],
        "ownership": sign * after("whiteOwnership", points).reshape(line.size, line.size),
    }


def our_views(model, lines, komis, batch=8):
    """The same from a model, for lines of one size."""
    import jax

    from tests.boards import stack
    from zero.go.position import legal_actions

    positions = [
        line.position(line.to_play, 0, pass_ends_game=True).replace(komi=np.float32(komi))
        for line, komi in zip(lines, komis, strict=True)
    ]
    views = []
    for first in range(0, len(positions), batch):
        some = stack([positions[min(first + row, len(lines) - 1)] for row in range(batch)])
        seen = model.predict_at(some)
        found = {
            "policy": jax.nn.softmax(seen.policy_logits, where=jax.vmap(legal_actions)(some)),
            "win_rate": (1 + seen.value) / 2,
            "score": seen.score,
            "ownership": np.tanh(seen.ownership_logits),
        }
        views += [
            {name: np.asarray(each)[row] for name, each in found.items()} for row in range(batch)
        ]
    return views[: len(lines)]
