import json

import pytest
from sgfmill import sgf

from zero.cli.main import main

GAME = "(;SZ[9]KM[2.5]PB[Ann];B[aa];W[bb];B[])"


@pytest.fixture
def analyze(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.sgf").write_text(GAME)

    def run(flags):
        command = ["analyze", "game.sgf", "--simulations", "8"]
        return main(command + flags.split()), *capsys.readouterr()

    return run


def test_the_table_the_json_and_the_record_agree(analyze, tmp_path):
    status, output, errors = analyze("--json --sgf out.sgf")
    assert (status, errors) == (0, "")
    moves = json.loads(output)["moves"]
    assert [move["move"] for move in moves] == ["A9", "B8", "pass"]
    percents = pytest.approx([100 * move["black_win_rate"] for move in moves], abs=0.06)
    nodes = sgf.Sgf_game.from_bytes((tmp_path / "out.sgf").read_bytes()).get_main_sequence()
    assert [float(node.get("SBKV")) for node in nodes[1:]] == percents
    rows = [row.split() for row in analyze("")[1].splitlines()[-3:]]
    assert [float(row[3].rstrip("%")) for row in rows] == percents
    assert [row[4] for row in rows] == [move["best_move"] for move in moves]


def test_komi_reaches_the_search(analyze):
    low, high = (json.loads(analyze(f"--json --komi={komi}")[1]) for komi in (-8.5, 8.5))
    assert (low["komi"], high["komi"]) == (-8.5, 8.5)
    assert low["moves"] != high["moves"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--sgf ./game.sgf", "overwrite the record"),
        ("--sgf link.sgf", "overwrite the record"),
        ("--sgf .", "name of a file"),
        ("--komi nan", "finite"),
        ("--simulations 0", "at least 1"),
        ("--model nowhere", "nowhere"),
    ],
)
def test_refusals(flags, cause, analyze, tmp_path):
    (tmp_path / "link.sgf").symlink_to("game.sgf")
    status, output, errors = analyze(flags)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert cause in errors
    assert (tmp_path / "game.sgf").read_text() == GAME
