import json
import os

from tests.runs import start
from zero.cli.main import main


def show(text, tmp_path, capsys, *flags):
    (tmp_path / "game.sgf").write_bytes(text.encode())
    return main(["show", str(tmp_path / "game.sgf"), *flags]), *capsys.readouterr()


def test_json_has_only_the_position_and_warnings_go_elsewhere(tmp_path, capsys):
    text = "(;SZ[5]KM[375];B[ab];W[aa];B[ba];W[];B[ee];W[cc])(;SZ[9])"
    status, output, errors = show(text, tmp_path, capsys, "--json")
    expected = {"size": 5, "komi": 7.5, "moves": 6, "black": ["B5", "A4", "E1"], "white": ["C3"]}
    assert (status, json.loads(output)) == (
        0,
        expected | {"rules": "Chinese", "assumed": ["rules"]},
    )
    assert "several games" in errors


def test_text_has_no_control_characters(tmp_path, capsys):
    text = "(;SZ[3]KM[.5]PB[\x1b[2Ja\nb\x9b\u202e]PW[古力]RE[W+R\x07];B[bb])"
    status, output, errors = show(text, tmp_path, capsys)
    assert (status, errors) == (0, "")
    assert output.splitlines()[2] == " 2 .(X). 2"
    assert output.splitlines()[5:] == [
        "Black (X)  ?[2Ja b??",
        "White (O)  古力",
        "Komi       0.5",
        "Rules      Japanese (assumed)",
        "Result     W+R?",
        "Moves      1",
    ]


def test_an_impossible_move_gets_one_line(tmp_path, capsys):
    status, output, errors = show("(;SZ[5];B[aa];W[aa])", tmp_path, capsys)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert "move 2" in errors


def test_it_loads_no_training_code_and_prints_to_any_terminal(tmp_path):
    (tmp_path / "game.sgf").write_bytes("(;SZ[3]PB[古力])".encode())
    settings = {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    output, imports = start("show", tmp_path / "game.sgf", env=os.environ | settings).communicate()
    assert "Black (X)  ??" in output
    assert "pysgf" in imports
    assert "orbax" not in imports
    assert "mctx" not in imports


def test_a_reader_that_has_gone_is_no_error_to_report(tmp_path):
    (tmp_path / "game.sgf").write_text("(;SZ[3];B[aa])")
    with start("show", tmp_path / "game.sgf") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
