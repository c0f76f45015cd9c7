"""Counts under people's rules. Each value is worked by hand."""

import json
import math
import time

import numpy as np
import pytest

from tests.boards import action, grid
from tests.engine.engines import engine
from tests.gtp.test_server import ask
from zero import ZeroError, records
from zero.engine.count import count
from zero.engine.review import assessor, review
from zero.go import BLACK, WHITE, rule_sets
from zero.go.line import Line

# Black's wall on the C line holds 21 points, and White's on the D line 28. Each has seven stones.
WALLS = "".join(f";B[c{row}];W[d{row}]" for row in "abcdefg")


def score(root, moves):
    record = records.parse_record(f"(;SZ[7]{root}{moves})".encode())
    return count(record.line).score(record.komi)


@pytest.mark.parametrize(
    ("rules", "lead"),
    [("Chinese", -7.5), ("AGA", -7.5), ("Japanese", -6.5), ("Korean", -6.5), ("JP", -6.5)],
)
def test_a_dead_stone_costs_a_point_only_where_prisoners_count(rules, lead):
    assert score(f"RU[{rules}]KM[0.5]", WALLS + ";B[];W[aa];B[];W[]") == lead


def test_under_tromp_taylor_that_stone_lives():
    assert score("RU[Tromp-Taylor]KM[0.5]", WALLS + ";B[];W[aa];B[];W[]") == 7 - 29 - 0.5


def test_captured_stones_are_prisoners():
    captured = ";B[];W[aa];B[ab];W[];B[ba];W[];B[]"
    assert score("RU[Japanese]KM[0]", WALLS + captured) == (14 - 2 + 1) - 21


@pytest.mark.parametrize(
    ("rules", "lead"), [("Chinese", -10.5), ("AGA", -9.5), ("NZ", -7.5), ("Japanese", -10.5)]
)
@pytest.mark.parametrize("stones", ["HA[3]AB[aa][ad][ag]", ";B[aa];B[ad];B[ag]"])
def test_white_is_paid_for_handicap_stones_as_the_rules_say(rules, lead, stones):
    walls = "".join(f";W[d{row}];B[c{row}]" for row in "abcdefg")
    assert score(f"RU[{rules}]KM[0.5]{stones}", walls + ";W[];B[]") == lead


def test_eyes_in_a_seki_are_no_territory():
    """Each side of the seki has one eye, and the outer groups have two points each."""
    board = grid("""
        . X . O . O X
        X X X O O O X
        O O O X X X X
        O O O X X X X
        O O O X . X X
        O . O X X X X
        . O O X . X X
    """)
    for rules, points in ((rule_sets.JAPANESE, (2, 2)), (rule_sets.CHINESE, (27, 21))):
        line = Line.empty(7, rules).set_up(board, BLACK).play(BLACK, 49).play(WHITE, 49)
        assert count(line).points() == points


def test_a_defence_that_the_last_neutral_points_force_is_no_territory():
    """Once White has filled D7, Black must connect at B7."""
    board = grid("""
        . . X . O . .
        X X O O O . .
        . X X O . . .
        . . X O . . .
        . . X O . . .
        . . X O . . .
        . . X O . . .
    """)
    counted = count(Line.empty(7, rule_sets.JAPANESE).set_up(board, WHITE))
    assert counted.points() == (10, 19)


def test_the_search_gets_the_komi_at_which_area_gives_the_same_result():
    record = records.parse_record(f"(;SZ[7]RU[Japanese]KM[6.5]{WALLS};B[aa];W[])".encode())
    komis = [line.position(line.to_play, 6.5).komi for line in record.line.backwards()]
    assert komis[0] == 7.5 and set(komis[1:]) == {7}


@pytest.mark.parametrize(("rules", "rate", "lead"), [("Japanese", 0, -1.5), ("Chinese", 1, 0.5)])
def test_a_review_ends_on_the_count_of_the_records_rules(rules, rate, lead):
    moves = "".join(f";B[e{row}];W[f{row}]" for row in "abcdefghi") + ";B[cc];W[];B[cg];W[];B[]"
    line = records.parse_record(f"(;SZ[9]RU[{rules}]{moves})".encode()).line
    *_, last = review(line, 8.5, assessor(engine(), 8), done=line.moves - 1)
    assert (last.black_win_rate, last.black_lead) == (rate, lead)


ONLY_PASSES_LEFT = "(;SZ[9]RU[Japanese]KM[6.5]{};B[cc];W[];B[cg];W[])".format(
    "".join(f";B[e{row}];W[f{row}]" for row in "abcdefghi")
)  # Black has 34 points and White 27, so one more stone at home loses Black the game.


def test_a_review_names_a_pass_where_a_stone_at_home_would_lose():
    line = records.parse_record(ONLY_PASSES_LEFT.encode()).line.play(BLACK, action("B5", 9))
    passed, filled = review(line, 6.5, assessor(engine(), 48), done=line.moves - 2)
    assert (passed.black_lead, filled.black_lead) == (0.5, -0.5)
    assert (passed.best_action, filled.best_action, filled.loss) == (81, 81, 1)


def test_with_no_time_to_count_it_still_fills_no_territory(monkeypatch):
    player, line = engine(), records.parse_record(ONLY_PASSES_LEFT.encode()).line
    monkeypatch.setattr(player, "_seconds_to_count", lambda size: math.inf)
    monkeypatch.setattr(player, "count", None)
    assert player.choose(line, BLACK, 6.5, deadline=time.monotonic() + 600) == 81


@pytest.mark.parametrize(("rules", "dead"), [("chinese", "= B5"), ("tromp-taylor", "=")])
def test_no_stone_is_listed_as_dead_where_all_count_as_alive(rules, dead):
    walls = [f"play {c} {column}{row}" for row in range(1, 10) for c, column in ("wE", "bD")]
    game = [f"kata-set-rules {rules}", *walls, "play w B5", "play b B6", "play b B4", "play b C5"]
    assert ask(*game, "final_status_list dead")[-1].strip() == dead


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("koPOSITIONALscoreAREAtaxNONEsui1", rule_sets.NEW_ZEALAND),
        ("koSIMPLEscoreTERRITORYtaxSEKIsui0", rule_sets.JAPANESE),
        ("koSIMPLEscoreAREAtaxNONEsui0whbNfpok1", rule_sets.CHINESE),
        ("koSITUATIONALscoreAREAtaxNONEsui0whbN-1", rule_sets.AGA),
        ("Territory", rule_sets.JAPANESE),
        ("again", None),
    ],
)
def test_rules_are_found_by_what_katago_writes(text, rules):
    assert rule_sets.find(text) == rules


def test_a_misspelt_field_of_the_rules_is_refused():
    with pytest.raises(ZeroError, match="no field 'scorng'"):
        rule_sets.from_katago({"scorng": "TERRITORY"})


def test_a_controller_sets_the_rules_and_the_default_pays_for_a_handicap():
    walls = [f"play {c} {column}{row}" for row in range(1, 10) for c, column in ("wF", "bE")]
    game = ["komi 0.5", "set_free_handicap C3 C7", *walls, "play w pass", "play b pass"]
    changes = ["kgs-rules aga", "kgs-rules new_zealand", "kata-set-rules japanese"]
    asked = [each for change in changes for each in (change, "undo", "final_score")][:3]
    asked += [each for change in changes[1:] for each in (change, "final_score")]
    answers = ask(*game, "final_score", *asked)
    assert [each for each in answers if "+" in each] == ["= B+6.5", "= B+7.5", "= B+8.5", "= B+6.5"]


def test_katagos_spelling_of_the_rules_comes_back():
    for rules in rule_sets.BY_NAME.values():
        spelled = json.dumps(rule_sets.to_katago(rules))
        _, answer = ask(f"kata-set-rules {spelled}", "kata-get-rules")
        assert json.loads(answer[2:]) == json.loads(spelled)
    assert ask("kata-set-rules chess")[0].startswith("? the rules must be one of chinese")


def test_a_suicide_is_played_only_where_the_rules_allow_it():
    moves = ";B[aa];W[ab];B[dd];W[bb];B[ee];W[ca];B[ba]"
    line = records.parse_record(f"(;SZ[7]RU[NZ]{moves})".encode()).line
    assert line.board[0, :3].tolist() == [0, 0, -1] and line.to_play == WHITE
    with pytest.raises(records.record.ZeroError, match="B7 is suicide"):
        records.parse_record(f"(;SZ[7]RU[Chinese]{moves})".encode())


@pytest.mark.parametrize(
    ("moves", "stones"),
    [
        ("B[cc];B[gg];B[cg];W[gc];B[ee]", 3),
        ("B[cc];W[];B[gg];W[];B[cg];W[gc];B[ee]", 3),
        ("B[cc];W[gc];B[gg];W[];B[cg]", 0),
    ],
)
def test_a_handicap_may_be_played_with_or_without_passes_between(moves, stones):
    assert records.parse_record(f"(;SZ[9];{moves})".encode()).line.handicap() == stones


def test_stones_that_a_gui_sets_up_by_playing_are_no_handicap():
    line = Line.empty(9)
    for colour, point in zip((0, 0, 0, 1, 1), ("A1", "B1", "C1", "A2", "B2"), strict=True):
        line = line.play(colour, action(point, 9))
    assert line.handicap() == 0 and np.abs(line.board).sum() == 5


def test_a_records_rules_last_for_its_game_and_a_guess_yields_to_a_choice(tmp_path):
    (tmp_path / "stated.sgf").write_text("(;SZ[9]RU[Japanese];B[cc])")
    (tmp_path / "unstated.sgf").write_text("(;SZ[9]KM[6.5];B[cc])")
    stated, unstated = (f"loadsgf {tmp_path / name}.sgf" for name in ("stated", "unstated"))
    commands = [unstated, "kgs-rules aga", stated, "clear_board", unstated]
    answers = ask(*(each for command in commands for each in (command, "kata-get-rules")))
    assert ["TERRITORY" in each for each in answers[1::2]] == [True, False, True, False, False]


def test_taking_one_stone_back_for_two_is_no_snapback():
    """Whoever fills C4, White must connect at E4: Black could take two there and lose only one."""
    board = grid("""
        . X X X O . .
        . X X X O O .
        . X X X O . .
        . X . O . O .
        . X X X O . .
        . X X X O O .
        . X X X O . .
    """)
    counted = count(Line.empty(7, rule_sets.JAPANESE).set_up(board, WHITE))
    assert counted.points() == (7, 11)
