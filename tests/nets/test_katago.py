"""KataGo's network files, against KataGo's own `kata-raw-nn`."""

import functools
import gzip
import json

import numpy as np
import pytest

import zero
from tests import katago
from tests.boards import action, stack
from tests.nets.katago_files import network_file
from zero.cli.main import main
from zero.go import BLACK, WHITE, Go
from zero.go.line import Line
from zero.nets.katago import planes

TOLERANCES = {"policy": 1e-3, "win_rate": 1e-3, "score": 0.02, "ownership": 2e-3}


def line_after(moves, size=9, handicap=""):
    line = Line.empty(size)
    if handicap:
        board = np.zeros((size, size), int)
        board.flat[[action(vertex, size) for vertex in handicap.split()]] = 1
        line = line.set_up(board, WHITE)
    for vertex in moves.split():
        line = line.play(line.to_play, action(vertex, size))
    return line


@functools.cache
def hard_cases():
    """Each with a komi, and the two positions before it, whose ladders the next one shows."""
    ko = "D5 E5 E6 F6 E4 F4 A1 G5 F5"
    ends = [
        (line_after(f"{ko} J9"), 7.5),
        (line_after(f"{ko} J9 J8 E5"), 7.0),
        (line_after("C8 C7 B7 J9 D6 J8 D7 C6"), -3.5),  # a ladder that works
        (line_after("C8 C7 B7 J9 D6 B2 D7 C6 C5"), 6.0),
        (line_after("E5 pass C3 G7 pass"), 0.5),
        (line_after("E5 E3", handicap="C3 G7"), 30.5),
    ]
    cases = [(line, komi) for end, komi in ends for line in list(end.backwards())[:3]]
    return [*cases, (Line.empty(9), 200.5)][::-1]


def assert_agrees(path, cases, batch):
    lines, komis = zip(*cases, strict=True)
    ours = katago.our_views(zero.load_model(path), lines, komis, batch)
    for found, expected in zip(ours, katago.raw_views(path, lines, komis), strict=True):
        np.testing.assert_allclose(found["policy"], expected["policy"], rtol=0.01, atol=2e-6)
        for name, tolerance in TOLERANCES.items():
            np.testing.assert_allclose(found[name], expected[name], atol=tolerance, err_msg=name)


@katago.needs_katago
def test_a_trained_network_agrees_with_katago_in_kos_ladders_passes_and_handicaps():
    assert_agrees(katago.B6C96, [(line, min(komi, 90)) for line, komi in hard_cases()], batch=32)


@katago.needs_katago
@pytest.mark.parametrize(
    ("name", "version", "size"),
    [
        ("a.txt.gz", 8, 9),
        pytest.param("a.bin", 10, 13, marks=pytest.mark.slow),
        pytest.param("a.bin.gz", 14, 8, marks=pytest.mark.slow),
        ("a.bin.gz", 15, 19),
        pytest.param("a.bin.gz", 16, 9, marks=pytest.mark.slow),
    ],
)
def test_each_version_of_the_format_agrees_with_katago(tmp_path, name, version, size):
    line = line_after("C7 C6 B6 H8 D5 H7 D6 C5 pass", size)
    cases = [(each, 6.0) for each in line.backwards()][:4]
    assert_agrees(network_file(tmp_path / name, version), cases, batch=4)


def test_history_stops_at_a_move_out_of_turn_and_survives_a_long_game():
    def last_moves(line):
        found, _ = planes.encode(line.position(line.to_play, 7.5))
        return [np.flatnonzero(found[..., plane]).tolist() for plane in range(9, 14)]

    twice = Line.empty(3).play(BLACK, 0).play(BLACK, 2).play(WHITE, 4)
    assert last_moves(twice) == [[4], [2], [], [], []]
    long = line_after("pass " * 8 + "A3 C3", size=3)  # The count of moves wraps round at 9.
    assert last_moves(long)[:2] == [[2], [0]]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return network_file(tmp_path_factory.mktemp("katago") / "tiny.bin.gz", 15)


def test_it_is_a_model_like_any_other(tiny, tmp_path, capsys):
    model = zero.load_model(tiny)
    assert (model.learned_from, model.is_from_nothing) == (("KataGo's tiny",), False)
    flags = f"--size 3 --games 2 --simulations 2 --json --out {tmp_path}".split()
    assert main(["match", str(tiny), "random", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["games"] == 2
    with pytest.raises(zero.ZeroError, match="copy its own file"):
        model.save(tmp_path / "copy.npz")
    with pytest.raises(zero.ZeroError, match="zero dataset --teacher"):
        zero.train_model(zero.preset("smoke", init_from=tiny), tmp_path / "run")


def test_a_zero_model_may_have_a_name_like_katagos(tmp_path):
    zero.load_model("default").save(tmp_path / "mine.bin")
    assert zero.load_model(tmp_path / "mine.bin").is_from_nothing


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"version": 5}, "version 5, and Zero reads 8 to 16"),
        ({"version": 17}, "version 17, and Zero reads 8 to 16"),
        ({"version": 15, "planes": 18}, "18 planes"),
        ({"version": 15, "imitates": 1}, "imitates people"),
        ({"version": 15, "last_block": "attention_block"}, "'attention_block'"),
    ],
)
def test_an_unsupported_network_is_named(tmp_path, options, cause):
    with pytest.raises(zero.ZeroError, match=cause):
        zero.load_model(network_file(tmp_path / "a.bin.gz", **options))


@pytest.mark.parametrize("name", ["a.bin.gz", "a.txt.gz", "a.bin", "a.txt"])
def test_a_file_that_is_cut_short_says_so(tmp_path, name):
    whole = network_file(tmp_path / name, 15).read_bytes()
    for length in [
        0,
        5,
        *np.random.default_rng(0).integers(len(whole) - 1, size=12),
        len(whole) - 3,
    ]:
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(zero.ZeroError, match="is cut short"):
            zero.load_model(tmp_path / name)


def test_a_foreign_or_damaged_file_is_refused(tiny, tmp_path):
    plain, packed = gzip.decompress(tiny.read_bytes()), tiny.read_bytes()
    first = plain.index(b"@BIN@") + 5
    for contents, cause in [
        (b"<html>Not found</html>", "not a KataGo network"),
        (gzip.compress(b"(;SZ[9] ;B[ee] ;W[cc])"), "where a number belongs"),
        (gzip.compress(b"\0" * 10**7), "a word is too long"),
        (gzip.compress(plain[:first] + b"\xff" * 4 + plain[first + 4 :]), "isn't finite"),
        (gzip.compress(plain.replace(b"matrix\n19\n8", b"matrix\n38\n4")), "don't fit"),
        (gzip.compress(plain.replace(b"matrix\n19\n", b"matrix\n999999999\n")), "the limit"),
        (packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:], "CRC"),
    ]:
        (tmp_path / "a.bin.gz").write_bytes(contents)
        with pytest.raises(zero.ZeroError, match=cause):
            zero.load_model(tmp_path / "a.bin.gz")


@katago.needs_katago
@pytest.mark.slow
def test_the_text_and_the_binary_file_of_one_network_agree():
    states, text = stack([Go(5).init()]), str(katago.B6C96).replace(".bin", ".txt")
    one, other = (zero.load_model(path).predict(states) for path in (katago.B6C96, text))
    np.testing.assert_allclose(one.policy_logits, other.policy_logits, atol=1e-3)
