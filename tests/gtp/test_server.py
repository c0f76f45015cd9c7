"""GTP as the engine answers it, in this process."""

import io
import random
import re

import pytest

from tests.boards import FINISHED, grid, vertex
from tests.engine.engines import engine
from zero.gtp.server import Server
from zero.gtp.wire import MAX_LINE_BYTES, Wire

FINISHED_GAME = [
    f"play {'B' if stone > 0 else 'W'} {vertex(point, 9)}"
    for point, stone in enumerate(grid(FINISHED).flat)
    if stone
]


def serve(script):
    sink = io.BytesIO()
    Server(engine(), Wire(io.BytesIO(script), sink)).serve()
    return sink.getvalue().decode()


def ask(*commands):
    """The answers, on a 9x9 board."""
    answers = serve("\n".join(["boardsize 9", *commands, ""]).encode()).split("\n\n")
    assert answers.pop() == ""
    assert len(answers) == len(commands) + 1
    return [answer.rstrip(" ") for answer in answers[1:]]


def stones(diagram):
    return {letter: diagram.count(letter) for letter in "XO"}


def test_ids_comments_tabs_and_windows_line_ends():
    script = b"\xef\xbb\xbf7 name\r\n\r\n# a comment\n\t8\tprotocol_version # why\n9 what\nname"
    assert serve(script) == "=7 Zero\n\n=8 2\n\n?9 unknown command\n\n= Zero\n\n"


def test_nothing_is_read_after_quit():
    assert serve(b"quit\nname\n") == "= \n\n"


def test_it_knows_all_of_gtp_2():
    required = """protocol_version name version known_command list_commands quit boardsize
        clear_board komi fixed_handicap place_free_handicap set_free_handicap play genmove undo
        time_settings time_left final_score final_status_list loadsgf reg_genmove showboard"""
    listed, known, unknown = ask("list_commands", "known_command undo", "known_command analyze")
    assert set(required.split()) <= set(listed.split())
    assert (known, unknown) == ("= true", "= false")


def test_undo_brings_back_what_was_captured():
    moves = ["play w A1", "play b A2", "showboard", "play BLACK b1", "showboard", "undo"]
    *_, before, _, captured, _, after = ask(*moves, "showboard")
    assert stones(captured) == {"X": 2, "O": 0}
    assert after == before


def test_the_errors_that_gtp_names():
    commands = {
        "undo": "? cannot undo",
        "boardsize 25": "? unacceptable size",
        "fixed_handicap 10": "? invalid number of stones",
        "set_free_handicap A1 A1": "? bad vertex list",
        "set_free_handicap A2 B1": "=",
        "place_free_handicap 2": "? board not empty",
        "play w A2": "? illegal move",
        "play w A1": "? illegal move",
    }
    assert ask(*commands) == list(commands.values())


def test_either_colour_moves_at_any_time_with_any_komi():
    script = ["komi -1e30", "genmove w", "komi 0", "genmove w", "reg_genmove b", "showboard"]
    *_, asked, board = ask(*script)
    assert re.fullmatch("= [A-J][1-9]", asked)
    assert stones(board) == {"X": 0, "O": 2}


def test_handicap_stones_are_placed_and_cannot_be_undone():
    fixed, undone, _, free, board = ask(
        "fixed_handicap 2", "undo", "clear_board", "place_free_handicap 12", "showboard"
    )
    assert (fixed, undone) == ("= C3 G7", "? cannot undo")
    assert len(set(free.split()[1:])) == stones(board)["X"] == 12


def test_loadsgf_stops_before_a_move_and_takes_the_komi(tmp_path):
    path = tmp_path / "my game.sgf"
    path.write_text("(;SZ[9]KM[2.5];B[cc];W[gg];B[cg])")
    script = [f"loadsgf {path}", "showboard", f"loadsgf {path} 1", "play b pass", "play w pass"]
    _, whole, *_, empty, _, early = ask(*script, "final_score", f"loadsgf {path} 3", "showboard")
    assert (stones(whole), stones(early)) == ({"X": 2, "O": 1}, {"X": 1, "O": 1})
    assert empty == "= W+2.5"


def test_the_count_leaves_out_dead_stones():
    script = ["final_score", "final_status_list dead", "final_status_list alive", "komi 9"]
    *_, score, dead, alive, _, draw = ask(*FINISHED_GAME, *script, "final_score")
    assert (score, draw) == ("= B+1.5", "= 0")
    assert sorted(dead.split()[1:]) == ["B8", "H3"]
    assert len(alive.split()[1:]) == len(FINISHED_GAME) - 2


def test_a_clock_that_has_run_out_still_gets_a_move():
    *_, move = ask("kgs-time_settings absolute 10", "time_left b 0 0", "genmove b")
    assert re.fullmatch("= [A-J][1-9]", move)


def test_analysis_options():
    two, others, most = ask(
        "lz-analyze b 10 allow b A1,B1 1 minmoves 9",
        "lz-analyze avoid b A1,pass 1 avoid w B1 1 minmoves 99",
        "kata-analyze interval 10 minmoves 9 maxmoves 3 ownership true",
    )
    moves = [set(re.findall(r"info move (\S+)", answer)) for answer in (two, others, most)]
    assert moves[0] == {"A1", "B1"}
    assert (len(moves[1]), moves[1] & {"A1", "pass"}) == (80, set())
    assert len(moves[2]) == 3


def test_ownership_is_for_the_side_to_move_from_the_top_left():
    answers = ask(*FINISHED_GAME, *(f"kata-analyze {colour} ownership true" for colour in "bw"))
    for sign, answer in zip((1, -1), answers[-2:], strict=True):
        owners = [sign * float(word) for word in answer.rpartition(" ownership ")[2].split()]
        assert len(owners) == 81
        assert owners[2] > 0.3 > -0.3 > owners[7]


MALFORMED = [
    *("play", "play b", "play b Z9", "play b A0", "play b A10", "play b I5", "play x A1"),
    *("play b A1 A2", "play b A\N{SUPERSCRIPT TWO}", "play b A" + "9" * 5000, "genmove"),
    *("genmove b w", "boardsize", "boardsize -9", "boardsize 9.0", "boardsize " + "9" * 5000),
    *("clear_board now", "undo 2", "komi", "komi nan", "komi 1e999", "komi 7,5", "quit now"),
    *("fixed_handicap x", "set_free_handicap", "loadsgf", "loadsgf /", "loadsgf ~nobody-here/x"),
    *("loadsgf " + "x" * 5000, f"loadsgf {io.__file__}", "time_settings 1", "time_settings -1 0 0"),
    *("time_left b x 0", "kgs-time_settings fischer 1 1", "final_status_list undead", "12"),
    *("lz-analyze b -5", "lz-analyze avoid b Z9 1", "kata-analyze ownership maybe"),
    *("lz-genmove_analyze b what", "clear_board" + " " * MAX_LINE_BYTES + "clear_board"),
]


def test_a_malformed_line_is_refused_by_cause_and_changes_nothing():
    look = ["showboard", "final_score"]
    _, *answers = ask("play b E5", *look, *MALFORMED, *look)
    assert answers[:2] == answers[-2:]
    for line, answer in zip(MALFORMED, answers[2:-2], strict=True):
        assert answer.startswith("?") and "internal" not in answer, line[:40]


@pytest.mark.parametrize("seed", range(3))
def test_random_bytes_change_nothing(seed):
    noise = random.Random(seed).randbytes(20_000)
    answers = serve(b"boardsize 9\nplay b E5\nshowboard\n" + noise + b"\nshowboard\n").split("\n\n")
    assert answers[2] == answers[-2]
    assert stones(answers[2]) == {"X": 1, "O": 0}
    assert set(answers[3:-2]) and all(
        re.fullmatch(r"\?[0-9]* unknown command", answer) for answer in answers[3:-2]
    )
