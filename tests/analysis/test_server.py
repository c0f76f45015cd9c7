"""KataGo's analysis protocol, as its documentation describes it."""

import functools
import io
import json

import numpy as np
import pytest

import zero
from tests.boards import FINISHED, action, grid, vertex
from zero.analysis.server import Server
from zero.engine.config import EngineConfig
from zero.gtp.wire import Wire
from zero.players import engines_of

GAME = {"id": "a", "rules": "chinese", "boardXSize": 9, "boardYSize": 9, "maxVisits": 12}
GAME |= {"moves": [["B", "E5"], ["W", "C3"], ["B", "(6,6)"]]}
STONES = [["B" if s > 0 else "W", vertex(p, 9)] for p, s in enumerate(grid(FINISHED).flat) if s]


@functools.cache
def engines():
    return engines_of(zero.load_model("default"), EngineConfig(seed=0), count=2)


def ask(*queries):
    lines = "".join(
        (each if isinstance(each, str) else json.dumps(each)) + "\n" for each in queries
    )
    sink = io.BytesIO()
    Server(engines(), Wire(io.BytesIO(lines.encode()), sink), visits=500).serve()
    return [json.loads(line) for line in sink.getvalue().splitlines()]


def test_each_turn_is_answered_as_it_would_be_alone():
    together = ask(GAME | {"analyzeTurns": [0, 1, 2, 3], "includePolicy": True})
    by_turn = {answer["turnNumber"]: answer for answer in together}
    assert [by_turn[turn]["rootInfo"]["currentPlayer"] for turn in range(4)] == list("BWBW")
    for answer in together:
        assert (
            answer["rootInfo"]["visits"] == 12 == 1 + sum(m["visits"] for m in answer["moveInfos"])
        )
        assert sum(each for each in answer["policy"] if each > 0) == pytest.approx(1, abs=1e-4)
    taken = [action(point, 9) for point in ("E5", "C3", "G3")]
    assert np.flatnonzero(np.array(by_turn[3]["policy"]) == -1).tolist() == sorted(taken)
    (alone,) = ask(GAME | {"includePolicy": True})
    best = max(alone["moveInfos"], key=lambda move: move["prior"])
    assert alone["policy"][action(best["move"], 9)] == pytest.approx(best["prior"])
    assert alone["rootInfo"]["winrate"] == pytest.approx(
        by_turn[3]["rootInfo"]["winrate"], abs=0.15
    )


@pytest.mark.parametrize(("viewpoint", "sign"), [("BLACK", 1), ("WHITE", -1), ("SIDETOMOVE", -1)])
def test_every_figure_is_for_the_side_that_was_asked_for(viewpoint, sign):
    position = {"initialStones": STONES, "initialPlayer": "W", "moves": [], "komi": -20}
    settings = {"overrideSettings": {"reportAnalysisWinratesAs": viewpoint}}
    (answer,) = ask(GAME | position | settings | {"includeOwnership": True})
    for each in (answer["rootInfo"], answer["moveInfos"][0]):
        assert sign * (each["winrate"] - 0.5) > 0.3 and sign * each["scoreLead"] > 15
    assert sign * answer["ownership"][action("C6", 9)] > 0.5 > -0.5 > sign * answer["ownership"][80]


def test_under_territory_rules_the_first_move_of_a_finished_game_is_a_pass():
    """Black has 34 points and White 27, so a stone at home would lose Black the game."""
    walls = [[colour, f"{column}{row}"] for row in range(1, 10) for colour, column in ("BE", "WF")]
    moves = [*walls, ["B", "C7"], ["W", "pass"], ["B", "C3"], ["W", "pass"]]
    (answer,) = ask(GAME | {"rules": "japanese", "komi": 6.5, "moves": moves})
    first = answer["moveInfos"][0]
    assert (first["move"], first["order"], first["scoreLead"]) == ("pass", 0, 0.5)
    assert answer["rootInfo"]["scoreLead"] == 0.5


def test_restrictions_hold_to_their_depth():
    points = ["C7", "G7", "D7", "F7"]
    only = [{"player": colour, "moves": points, "untilDepth": 4} for colour in "BW"]
    (answer,) = ask(GAME | {"allowMoves": only, "maxVisits": 100})
    lines = [move["pv"][:4] for move in answer["moveInfos"]]
    assert max(map(len, lines)) > 2 and {move for line in lines for move in line} <= set(points)


def test_a_terminated_query_ends_with_one_answer_for_each_turn():
    endless = GAME | {"analyzeTurns": [0, 1, 2], "maxVisits": 10**9}
    stop = {"id": "b", "action": "terminate", "terminateId": "a"}
    echo, *answers = ask(endless, stop)
    assert echo == stop
    assert sorted(answer["turnNumber"] for answer in answers) == [0, 1, 2]
    assert all(answer.get("noResults") or answer["rootInfo"] for answer in answers)


def test_a_long_search_reports_as_it_goes():
    *early, last = ask(GAME | {"maxVisits": 1500, "reportDuringSearchEvery": 0.01})
    assert early and all(answer["isDuringSearch"] for answer in early)
    assert (last["isDuringSearch"], last["rootInfo"]["visits"]) == (False, 1500)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("moves", [["B", "E5"], ["W", "E5"]]),
        ("moves", [["B", "Z9"]]),
        ("moves", "E5"),
        ("rules", None),
        ("boardYSize", 13),
        ("komi", "seven"),
        ("komi", float("nan")),
        ("analyzeTurns", [4]),
        ("maxVisits", 0),
        ("initialStones", [["B", "pass"]]),
        ("initialPlayer", "green"),
        ("avoidMoves", [{"player": "B"}]),
        ("action", "fly"),
    ],
)
def test_a_mistake_names_its_field_and_the_next_query_is_answered(field, value):
    not_json, error, answer = ask("{", GAME | {field: value}, GAME | {"id": "b", "maxVisits": 1})
    assert "not JSON" in not_json["error"]
    assert (error["id"], error["field"], answer["id"]) == ("a", field, "b")
