"""A command replaces its own output, and nothing else unless it is told to."""

import shutil

import pytest

from tests.runs import contents
from zero.cli.main import main

COMMANDS = {
    "review.sgf": "analyze game.sgf --simulations 8 --sgf",
    "page.html": "report run --out",
    "exported.npz": "export run --out",
}


@pytest.fixture(autouse=True)
def folder(trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained_run, "run")
    for name in ("game.sgf", "other.sgf"):
        (tmp_path / name).write_text("(;SZ[9]KM[2.5]PB[Ann];B[aa];W[bb];B[])")


@pytest.mark.parametrize("command", [*COMMANDS.values(), "export run --format onnx --out"])
@pytest.mark.parametrize("victim", ["other.sgf", "run/config.json", "run/models/000003.npz"])
def test_another_file_is_left_alone(command, victim, tmp_path, capsys):
    before = contents(tmp_path)
    assert main([*command.split(), victim]) == 1
    assert f"{victim} exists" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("out", "command"), COMMANDS.items())
def test_its_own_output_is_replaced_and_so_is_any_when_told(out, command, tmp_path):
    (tmp_path / out).write_text("mine")
    assert main([*command.split(), out, "--overwrite"]) == 0
    first = (tmp_path / out).stat()
    assert main([*command.split(), out]) == 0
    assert (tmp_path / out).stat().st_mtime_ns > first.st_mtime_ns
    others = [other for other in COMMANDS.values() if other != command]
    assert [main([*other.split(), out]) for other in others] == [1, 1]


def test_a_review_that_has_been_edited_is_the_users(tmp_path):
    command, review = [*COMMANDS["review.sgf"].split(), "review.sgf"], tmp_path / "review.sgf"
    assert main(command) == 0
    review.write_text(edited := review.read_text().replace("Ann", "Anne"))
    assert (main(command), review.read_text()) == (1, edited)
