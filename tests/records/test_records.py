"""Records with each oddity that real files hold. What Zero writes is read back by others."""

import numpy as np
import pytest
from sgfmill import sgf

from tests import reference
from tests.boards import grid, vertex
from tests.gnugo import ask_gnugo, needs_gnugo
from zero.errors import ZeroError
from zero.go import BLACK, WHITE
from zero.go.diagram import diagram
from zero.records import to_sgf
from zero.records.record import MAX_MOVES, parse_record, read_record
from zero.records.sgf import (
    MAX_BYTES,
    MAX_NESTING,
    MAX_NODES,
    MAX_PROPERTY,
    MAX_VARIATIONS,
    parse_tree,
    tree_text,
)

# Black takes a ko at C4 with move 1. White's stone was at B4.
KO = "(;SZ[5]AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb]"
AWKWARD = "碁];B[aa]\\ a] [b) (;W[bb] \\"


def parse(text):
    return parse_record(text.encode())


def stones(record):
    """Black's vertices and White's, each as sorted text."""
    points = (np.flatnonzero(record.line.board == stone) for stone in (1, -1))
    return tuple(" ".join(sorted(vertex(point, record.size) for point in side)) for side in points)


@pytest.mark.parametrize(
    "text",
    [
        "(;GM[1]FF[4]SZ[5];B[ab];W[ed])",
        "(;SZ[5:5](;B[ab](;W[ed])))",
        "(;SZ[5]B[ab];W[ed];)",
        "(;;SZ[5];C[no move];B[ab];W[ed])",
        "(;SZ[5](;B[ab](;W[ed])(;W[cc];B[dd]))(;B[zz]))",
        "( ;\r\nSZ [ 5 ]\r\n;B[ab]\t;W[ed]\r\n)\r\n\x1a",
        "(\nSZ[5];B[ab];W[ed])",
        "(;GaMe[1]SiZe[5];Black[ab];White[ed])",
        "(;sz[5];b[AB];w[ED])",
        "My game (round 2) (;-) (;)\n(;SZ[5];B[ab];W[ed])\nBye (for now)",
        "(;SZ[5]C[(;B[cc\\]) \\\\];B[ab];W[ed])",
    ],
)
def test_ways_to_spell_one_game(text):
    record = parse(text)
    assert (record.size, record.line.moves, record.warnings) == (5, 2, [])
    assert stones(record) == ("A4", "E2")


def test_a_bare_record_is_19x19_without_komi():
    record = parse("(;)")
    assert (record.size, record.komi, record.line.moves, record.black) == (19, 0, 0, "")


@pytest.mark.parametrize(
    ("properties", "komi"),
    [
        ("KM[6.50]", 6.5),
        ("KM[6,5]", 6.5),
        ("KM[-59.5]", -59.5),
        ("KM[]", 0),
        ("KM[50]", 50),
        ("KM[3.75]", 7.5),
        ("KM[375]", 7.5),
        ("KM[325]", 6.5),
        ("KM[650]", 6.5),
        ("KM[750]AP[Sabaki]", 7.5),
        ("KM[50]AP[GNU Go:3.8]AP[foxwq]", 0.5),
        ("KM[0]AP[foxwq]", 0),
    ],
)
def test_komi(properties, komi):
    record = parse(f"(;SZ[5]{properties})")
    assert (record.komi, record.warnings) == (komi, [])


@pytest.mark.parametrize("komi", ["9999", "nan", "inf", "six"])
def test_a_senseless_komi_is_named(komi):
    record = parse(f"(;SZ[5]KM[{komi}])")
    assert record.komi == 0
    assert [f"KM[{komi}]" in warning for warning in record.warnings] == [True]


@pytest.mark.parametrize(
    ("handicap", "moves"),
    [("HA[2]AB[bb][dd]", 1), ("HA[2];AB[bb]AB[dd]", 1), ("AB[bb,dd]", 1), ("HA[2];B[bb];B[dd]", 3)],
)
def test_handicap(handicap, moves):
    record = parse(f"(;SZ[5]{handicap};W[cc])")
    assert stones(record) == ("B4 D2", "C3")
    assert (record.line.moves, record.line.previous.to_play, record.warnings) == (moves, WHITE, [])


def test_a_handicap_without_stones_is_named():
    assert "handicap" in parse("(;SZ[5]HA[2];W[cc])").warnings[0]
    assert parse("(;SZ[5]HA[1];W[cc])").warnings == []


def test_setup_in_the_middle_of_a_game():
    record = parse("(;SZ[5]AB[aa:cb]AW[ee:de];B[cc];AE[ba:bb][cc]AW[aa];W[ec])")
    board = """
        O . X . .
        X . X . .
        . . . . O
        . . . . .
        . . . O O
    """
    np.testing.assert_array_equal(record.line.board, grid(board))
    assert [line.moves for line in record.line.backwards()] == [2, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("nodes", "to_play"),
    [
        ("", BLACK),
        ("PL[W]", WHITE),
        ("PL[2]", WHITE),
        ("AB[aa]", WHITE),
        ("AB[aa]PL[b]", BLACK),
        ("AB[aa]AW[cc]", BLACK),
        (";B[aa];PL[B]", BLACK),
    ],
)
def test_whose_turn(nodes, to_play):
    assert parse(f"(;SZ[5]{nodes})").line.to_play == to_play


@pytest.mark.parametrize("size", [5, 19])
def test_passes(size):
    record = parse(f"(;SZ[{size}];B[];W[tt];B[aa])")
    assert (record.line.moves, stones(record)) == (3, (f"A{size}", ""))


def test_only_the_first_game_is_read():
    record = parse("(;SZ[5];B[aa])\n(;SZ[9];B[bb];W[cc])")
    assert stones(record) == ("A5", "")
    assert "several games" in record.warnings[0]


@pytest.mark.parametrize(
    ("name", "charset", "encoding"),
    [
        ("古力", "", "utf-8"),
        ("古力", "UTF-8", "utf-8-sig"),
        ("古力", "UTF-8", "utf-16"),
        ("古力", "UTF16LE", "utf-16-le"),
        ("古力", "GB2312", "utf-8"),
        ("古力", "GB2312", "gbk"),
        ("Müller", "ISO-8859-1", "latin-1"),
        ("Müller", "UTF-8", "latin-1"),
        ("Müller", "ISO-8859-1", "utf-8"),
        ("Dvořák", "ISO-8859-2", "iso8859-2"),
        ("髙尾紳路", "Shift_JIS", "cp932"),  # Only Microsoft's superset has the first letter.
        ("이세돌", "EUC-KR", "euc-kr"),
        ("Илья", "windows-1251", "cp1251"),
        ("Илья", "cp866", "cp866"),
        ("十段の望月", "Shift_JIS", "shift_jis"),  # Second bytes that are `\` and `]` in ASCII.
        ("十段の望月さんが黒番で中押し勝ちしました", "", "shift_jis"),
        ("这是一盘很精彩的围棋比赛中的黑方" * 12, "nonsense", "gbk"),
    ],
    ids=lambda text: text if text.isascii() else "name",
)
def test_encodings(name, charset, encoding):
    text = f"(;CA[{charset}]SZ[5]GC[{'a game ' * 60}\\]]PB[{name}];B[aa])"
    record = parse_record(text.encode(encoding))
    assert (record.black, stones(record)) == (name, ("A5", ""))


def test_an_immediate_ko_recapture_gets_a_warning():
    record = parse(KO + ";W[bb])")
    assert record.warnings == ["move 2 (White) retakes the ko at B4 at once"]
    assert stones(record) == ("A4 B3 B5", "B4 C3 C5 D4")


def test_a_later_repeat_is_accepted():
    record = parse(KO + ";W[];B[];W[bb])")
    assert (stones(record), record.warnings) == (("A4 B3 B5", "B4 C3 C5 D4"), [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1. e4 e5 (1... c5) (;)", "not an SGF"),
        ("<!DOCTYPE html><script>for(;a[0];){}</script>", "HTML"),
        ("(;GM[2]SZ[8])", r"not a game of Go.*GM\[2\]"),
        ("(;SZ[9:13])", r"not square \(9x13\)"),
        ("(;SZ[21])", "21 is over the limit"),
        ("(;SZ[1])", "1 is under the limit"),
        ("(;SZ[big])", "not a board size"),
        ("(;SZ[5];B[aa];W[aa])", r"move 2 \(White\).*A5 is occupied"),
        ("(;SZ[5];B[ab];W[];B[ba];W[aa])", "move 4 .*A5 is suicide"),
        ("(;SZ[5];B[aa];W[af])", "move 2 .*'af' is not a point"),
        ("(;SZ[5];B[a])", "move 1 .*'a' is not a point"),
        ("(;SZ[5];B[aa]W[bb])", "move 1 .*semicolon"),
        ("(;SZ[5];B[aa];AW[ab][ba])", "before move 2: .*no liberty"),
        ("(;SZ[5]AB[aa:zz])", "before move 1: 'zz'"),
        ("(;SZ[5]PL[x])", "not a colour"),
        ("(;SZ[5];B[aa];W[b", "cut off"),
        ("(;SZ[5]\n;B[aa]\n?;W[bb])", "line 3"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(ZeroError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    ("piece", "count", "cause"),
    [
        (" ", MAX_BYTES, "8 MB"),
        ("[a]", MAX_PROPERTY // 3 + 1, "500,000 characters"),
        ("(;", MAX_NESTING, "5,000 levels"),
        (";", MAX_NODES, "200,000 nodes"),
        ("(;)", MAX_VARIATIONS + 1, "1,000 variations"),
        (";B[]", MAX_MOVES + 1, "5,000 moves"),
    ],
)
def test_limits(piece, count, cause):
    with pytest.raises(ZeroError, match=f"over the limit of {cause}"):
        parse(f"(;SZ[5]C[]{piece * count})")


def test_the_deepest_nesting_is_read_and_written():
    depth = MAX_NESTING - 1
    record = parse("(;SZ[5]" + "(;B[]" * depth + ")" * (depth + 1))
    assert record.line.moves == depth
    assert len(sgf.Sgf_game.from_string(tree_text(record.root)).get_main_sequence()) == depth + 1


def test_an_error_names_the_file(tmp_path):
    with pytest.raises(ZeroError, match=r"can't read .*lost\.sgf"):
        read_record(tmp_path / "lost.sgf")
    (tmp_path / "big.sgf").write_text("(;SZ[25])")
    with pytest.raises(ZeroError, match=r"big\.sgf: board size 25"):
        read_record(tmp_path / "big.sgf")


def test_a_comment_survives_reading_and_writing():
    data = b"(;C[a\\] [b\\: c\\\r\nd\\\\\ne])"
    written = tree_text(parse_tree(data)[0]).encode()
    before, after = (sgf.Sgf_game.from_bytes(d).get_root().get("C") for d in (data, written))
    assert before == after == "a] [b: cd\\\ne"


def test_games_come_back_as_they_were_played():
    rng = np.random.default_rng(0)
    for _ in range(20):
        game, actions = reference.Game.empty(5), []
        while not game.is_over():
            actions.append(int(rng.choice(np.flatnonzero(game.legal()))))
            game = game.play(actions[-1])
        record = parse(to_sgf(actions, size=5, komi=0.5, score=1, black="b", white="w"))
        assert (record.line.moves, record.warnings) == (len(actions), [])
        np.testing.assert_array_equal(record.line.board.ravel(), game.board)


def test_diagram():
    assert diagram(parse("(;SZ[3];B[aa];W[cb])").line).splitlines() == [
        "   A B C",
        " 3 X . . 3",
        " 2 . .(O)2",
        " 1 . . . 1",
        "   A B C",
    ]
    assert "(" not in diagram(parse("(;SZ[3];B[aa];W[])").line)


def write(actions=(), **facts):
    return to_sgf(
        actions, **({"size": 5, "komi": 0.5, "black": "b", "white": "w"} | facts)
    ).encode()


def test_moves_keep_their_colour_and_place():
    game = sgf.Sgf_game.from_bytes(write([0, 7, 25, 24]))
    assert (game.get_size(), game.get_komi()) == (5, 0.5)
    moves = [node.get_move() for node in game.get_main_sequence()[1:]]
    assert moves == [("b", (4, 0)), ("w", (3, 2)), ("b", None), ("w", (0, 4))]


@pytest.mark.parametrize(
    ("facts", "result"),
    [
        ({"score": 2.5}, "B+2.5"),
        ({"score": -7.0}, "W+7"),
        ({"score": 0.0}, "0"),
        ({"result": "W+F"}, "W+F"),
        ({}, "?"),
    ],
)
def test_result(facts, result):
    assert sgf.Sgf_game.from_bytes(write(**facts)).get_root().get("RE") == result


def test_names_and_comments_stay_text():
    data = write(black=AWKWARD, white="odd\udcff\0\nname", comment=f"{AWKWARD}\n\n{AWKWARD}")
    game = sgf.Sgf_game.from_bytes(data)
    assert game.get_player_name("b") == parse_record(data).black == AWKWARD
    assert game.get_player_name("w") == "odd\ufffd\ufffd name"
    assert game.get_root().get("C") == f"{AWKWARD}\n\n{AWKWARD}"
    assert len(game.get_main_sequence()) == 1


@needs_gnugo
def test_gnugo_loads_what_is_written(tmp_path):
    text = f"{AWKWARD}\udcff\0\n{AWKWARD}"
    data = write([0, 7, 25, 24], result="B+R", black=text, white=text, comment=text)
    (tmp_path / "game.sgf").write_bytes(data)
    commands = [f"loadsgf {tmp_path / 'game.sgf'}", "list_stones black", "list_stones white"]
    assert ask_gnugo(commands) == [["black"], ["A5"], ["C4", "E1"]]
