import json
import re
import shutil
import subprocess
import sys

import pytest

import zero
from tests.arena.fakes import Fake
from tests.runs import contents, names
from zero.cli.main import main
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.presets import PRESETS
from zero.settings import walk


def status_of(command):
    try:
        return main(command.split())
    except SystemExit as stop:
        return stop.code


def assert_refused(command, cause, capsys):
    assert status_of(command) not in (0, None)
    output, errors = capsys.readouterr()
    assert output == ""
    assert errors.count("\n") == 1
    assert cause in errors


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--no-such-flag", "--no-such-flag"),
        ("--iter 3", "--iter"),
        ("--preset huge", "huge"),
        ("--iterations many", "many"),
        ("--iterations -1", "iterations must be at least 0"),
        ("--minutes nan", "minutes must be finite"),
        ("--seed 99999999999", "seed must be at most"),
        ("--size 20", "size must be at most 19"),
        ("--search.simulations 0", "search.simulations must be at least 1"),
        ("--search.algorithm uct", "uct"),
        ("--network.batch-norm maybe", "maybe"),
        ("--selfplay.games 30", "selfplay.games is 30, which 4 devices"),
        ("--learner.batch-size 30", "learner.batch_size is 30, which 4 devices"),
        ("--size 19 --replay.positions 2000000000", "GB for the replay window"),
        ("--selfplay.games 8000 --search.simulations 100000", "GB for search"),
        ("--learner.batch-size 2000000000", "GB for a learner step"),
    ],
)
def test_a_bad_config_gets_one_line_and_makes_no_directory(flags, cause, tmp_path, capsys):
    assert_refused(f"train --preset smoke --run-dir {tmp_path}/run {flags}", cause, capsys)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("play", "play"),
        ("train", "--run-dir"),
        ("train --run-dir s3://bucket/run", "neither a local path nor gs://"),
        ("train --run-dir gs:/bucket/run", "neither a local path nor gs://"),
        ("train --run-dir gs://bucket/run*", "neither a local path nor gs://"),
        ("match random random --out gs://bucket/games", "local disk"),
        ("train --preset smoke --run-dir file/run", "can't write file/run"),
        ("train --run-dir project", "holds models"),
        ("train --run-dir app", "not a Zero run's config"),
        ("train --run-dir run --size 4", "size is 3, not 4"),
        ("train --run-dir run --preset cpu", "preset is smoke, not cpu"),
        ("export absent --out m", "absent"),
        ("export run --out file/m", "can't write file/m"),
        ("export run --out project", "can't write project"),
        ("match random gnogo", "gnogo"),
        ("match random file", "file is damaged"),
        ("match random random --games 0", "games"),
        ("match random random --size 1", "2 to 19"),
        ("match random random --seed -1", "seed"),
        ("match run random --simulations 0", "simulations"),
        ("match run@0 random", "simulations must be at least 1"),
        ("match run random@8", "only a model has simulations"),
        ("match random random --out file/games", "can't write file/games"),
        ("match random gtp:", "needs a command"),
        ("match random gtp:'open", "No closing quotation"),
        ("match random gtp:no-such-program", "can't start gtp:no-such-program"),
        ("match random gtp:./file", "Permission denied"),
        ("match random gtp:false", "exited with status 1"),
        ("match random gtp:cat", "not GTP"),
        ("match random gtp:cat --move-seconds 0", "move_seconds must be at least 1"),
        ("match random gtp:cat --processes 0", "processes must be at least 1"),
        ("rate random random", "two different players"),
        ("rate run app", "not a Zero run's config"),
        ("rate run --anchor gnugo", "the anchor gnugo is not among the players"),
        ("rate run gtp:false", "exited with status 1"),
        ("rate run --out file", "can't write file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(
    command, cause, trained_run, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained_run, "run")
    (tmp_path / "file").write_text("text")
    (tmp_path / "project/models").mkdir(parents=True)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/config.json").write_text("{}")
    before = contents(tmp_path)
    assert_refused(command, cause, capsys)
    assert contents(tmp_path) == before


def test_a_second_trainer_is_refused(trained_run, capsys):
    with RunDirectory(trained_run).lock.held():
        assert_refused(f"train --run-dir {trained_run}", "already running", capsys)


def test_flags_reach_the_config(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr("zero.training.train_with", lambda config, *_: asked.append(config))
    flags = "--iterations 3 --komi -1 --network.batch-norm true --search.c-puct 2"
    assert status_of(f"train --preset tpu-9x9 --run-dir {tmp_path} {flags}") == 0
    changes = {"komi": -1, "network": {"batch_norm": True}, "search": {"c_puct": 2}}
    assert asked == [zero.preset("tpu-9x9", iterations=3, minutes=None, **changes)]


def test_help_lists_every_setting(capsys):
    assert status_of("train --help") == 0
    shown = capsys.readouterr().out
    assert all(f"--{name.replace('_', '-')} " in shown for name, _, _ in walk(PRESETS["cpu"]))
    leading = re.findall(r"^  --(\S+)", shown[: shown.index("\nrun:")], re.MULTILINE)
    assert (len(leading), leading[:3]) == (10, ["run-dir", "preset", "minutes"])


def test_a_long_command_speaks_before_it_imports_jax():
    script = """
import sys
from zero.cli.main import main
sys.stdout.write = lambda text: sys.exit(f"{text} {'jax' in sys.modules}")
main(["train", "--run-dir", "absent"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == "Loading JAX. False\n"


@pytest.mark.parametrize(
    ("code", "flag", "cause"),
    [
        ("", "--network mine.py", "expected FILE:NAME"),
        ("", "--network absent.py:net", "there is no file absent.py"),
        ("x = 1", "--network mine.py:net", "mine.py defines no net"),
        ("net = 1", "--network mine.py:net", "must be an instance of a Flax module"),
        ("x = 1\nnet = y", "--network mine.py:net", "mine.py, line 2: NameError"),
        ("net = (", "--network mine.py:net", "SyntaxError"),
        ("from optax import adam", "--optimizer mine.py:adam", "must be optax's"),
    ],
)
def test_a_mistake_in_naming_code_gets_one_line(code, flag, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(code)
    assert_refused(f"train --run-dir run {flag}", cause, capsys)
    assert not (tmp_path / "run").exists()


def test_an_export_plays_a_match_on_another_board_size(trained_run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert status_of(f"export {trained_run} --out m") == 0
    capsys.readouterr()
    assert status_of("match m random --games 5 --size 4 --simulations 2 --json") == 0
    result = strict_json(capsys)
    assert result["games"] == result["wins"] + result["losses"] + result["draws"] == 5
    assert names(tmp_path / result["out"]) == [f"000{game}.sgf" for game in range(1, 6)]


def strict_json(capsys):
    output, errors = capsys.readouterr()
    assert errors == ""
    return json.loads(output, parse_constant=pytest.fail)


def test_a_sweep_by_forfeit_is_reported_in_words_and_in_strict_json(tmp_path, capsys):
    crasher = Fake(tmp_path, "crash").player
    command = ["match", "random", crasher, "--games=2", "--size=3", f"--out={tmp_path}/games"]
    assert main([*command, "--json"]) == 0
    result = strict_json(capsys)
    assert (result["wins"], result["elo"], result["elo_interval"][1]) == (2, None, None)
    assert result["as_white"] == {"games": 1, "wins": 1, "losses": 0, "draws": 0}
    assert [forfeit["player"] for forfeit in result["forfeits"]] == [crasher] * 2
    assert main(command) == 0
    shown = capsys.readouterr().out
    assert "random won 2, lost 0 and drew 0 of 2 games" in shown
    assert f"Game 2 was forfeited: {crasher}, as Black, exited with status 3" in shown


def test_a_run_is_rated_as_a_table_and_as_json(trained_run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained_run, "[bold]run")
    command = "rate [bold]run random --anchor random --games 8 --simulations 4"
    assert status_of(f"{command} --json") == 0
    players = strict_json(capsys)["players"]
    assert [player["iteration"] for player in players] == [0, 3, 6, None]
    assert [player["games"] for player in players] == [24] * 4
    assert players[-1]["elo"] == 0
    assert status_of(command) == 0
    rows = [row.split() for row in capsys.readouterr().out.splitlines()[1:-1]]
    players.sort(key=lambda player: -player["elo"])
    assert [(int(row[0]), row[-1]) for row in rows] == [
        (round(player["elo"]), player["name"]) for player in players
    ]
    assert "[bold]run/models/000003.npz" in [row[-1] for row in rows]


def test_a_missing_gnugo_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda *arguments, **options: None)
    assert_refused("match random gnugo", "apt-get install gnugo", capsys)
