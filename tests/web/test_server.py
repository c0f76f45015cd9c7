import contextlib
import http.client
import json
import re
import shutil
import socket
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests

import zero
from tests.boards import FINISHED, action, grid
from tests.web.servers import serving
from zero.cli.main import main
from zero.records.record import point_text
from zero.web import guard
from zero.web.games import Game
from zero.web.thinking import Thinker

EMPTY = {"size": 9, "komi": 7.5}


def post(server, path, game):
    return requests.post(f"{server.url}/api/{path}", json=game)


def connection(server):
    return contextlib.closing(http.client.HTTPConnection(server.url.removeprefix("http://")))


def wait_until_busy(process):
    assert any(process.cpu_percent(interval=0.5) > 5 for _ in range(60))


@pytest.mark.parametrize(
    ("headers", "listening_on", "status"),
    [
        ({"host": "localhost:9999", "origin": "http://localhost:9999"}, "127.0.0.1", None),
        ({"host": "[::1]:8019"}, "127.0.0.1", None),
        ({"host": "192.0.2.1:8019"}, "0.0.0.0", None),
        ({"host": "192.0.2.1:8019"}, "127.0.0.1", 403),
        ({"host": "other.example"}, "0.0.0.0", 403),
        ({"host": "localhost.other.example"}, "127.0.0.1", 403),
        ({"host": "["}, "127.0.0.1", 403),
        ({}, "127.0.0.1", 403),
        ({"host": "localhost:8019", "origin": "http://localhost:3000"}, "127.0.0.1", 403),
        ({"host": "localhost:8019", "origin": "null"}, "127.0.0.1", 403),
        ({"host": "localhost", "transfer-encoding": "chunked"}, "127.0.0.1", 411),
    ],
)
def test_only_its_own_page_is_answered(headers, listening_on, status):
    assert (guard.refusal(headers, listening_on) or [None])[0] == status


def test_it_listens_on_loopback_and_refuses_before_it_reads(server):
    assert {each.laddr.ip for each in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
    for method, path, headers, status in [
        ("GET", "/", {"Host": "other.example"}, 403),
        ("POST", "/api/open", {"Content-Length": "64000001"}, 413),
        ("GET", "/../app.py", {}, 404),
        ("GET", "/api/run", {}, 404),
    ]:
        with connection(server) as client:
            client.request(method, path, headers=headers)
            assert client.getresponse().status == status


@pytest.mark.parametrize(
    ("path", "changes", "cause"),
    [
        ("move?tab=a&simulations=20001", {}, "simulations: .* 20000"),
        ("view", {"size": 20}, "size: .* 19"),
        ("view", {"steps": [{"B": [""]}] * 5001}, "steps: .* 5000"),
        ("view", {"steps": [{"B": ["aa"]}] * 2}, "A9 is occupied"),
        ("view", {"steps": [{"B": ["zz"]}]}, "not a point"),
        ("view", {"rules": "chess"}, "rules must be one of"),
        ("move?tab=a&level=0", {}, "level"),
        ("handicap?stones=1", {}, "from 2 to 9"),
    ],
)
def test_a_mistake_is_named(server, path, changes, cause):
    answer = post(server, path, EMPTY | changes)
    assert answer.status_code == 400
    assert re.search(cause, answer.json()["error"])


def test_a_second_click_takes_a_mark_back(server):
    board = grid(FINISHED)
    stones = {
        name: [point_text(point, 9) for point in np.flatnonzero(board == stone)]
        for name, stone in (("AB", 1), ("AW", -1))
    }
    game, point = EMPTY | {"steps": [stones, {"B": [""]}, {"W": [""]}]}, action("B8", 9)
    results = [
        post(server, "score", {"game": game, "clicked": [point] * clicks}).json()["result"]
        for clicks in range(3)
    ]
    # If White's stone lives, its five empty neighbours are nobody's.
    assert results == ["B+1.5", "W+5.5", "B+1.5"]


def test_five_tabs_keep_their_own_searches(server):
    games = [EMPTY | {"steps": [{"B": [f"c{row}"]}]} for row in "abcde"]
    visits = [
        [
            post(server, f"analyse?tab={tab}", game).json()["visits"]
            for tab, game in enumerate(games)
        ]
        for _ in range(4)
    ]
    assert all(sorted(set(each)) == list(each) for each in zip(*visits, strict=True))


def test_a_review_goes_on_from_where_it_stopped(server):
    game = EMPTY | {"steps": [{"B": ["cc"]}, {"W": ["gg"]}, {"B": ["cg"]}]}
    lines = post(server, "review?done=2", game).text.splitlines()
    assert [json.loads(line)["number"] for line in lines] == [3]


@pytest.mark.parametrize("path", ["move?tab=a&simulations=20000", "review"])
def test_a_closed_tab_stops_its_search(server, path):
    """Either search, left to finish, would take several times the processor time allowed."""
    process, passes = psutil.Process(server.pid), [{"B": [""]}, {"W": [""]}] * 1000
    assert post(server, path.replace("20000", "2"), EMPTY | {"steps": passes[:1]}).ok  # Compiles.
    body = json.dumps(EMPTY | {"steps": passes if path == "review" else []})
    with connection(server) as client:
        client.request("POST", f"/api/{path}", body, {"Content-Type": "application/json"})
        wait_until_busy(process)
    began = sum(process.cpu_times()[:2])
    while process.cpu_percent(interval=1) > 5:
        assert sum(process.cpu_times()[:2]) - began < 5


def test_the_page_is_told_whether_a_board_has_been_compiled(server):
    assert post(server, "analyse?tab=a", EMPTY).ok
    assert post(server, "view", EMPTY).json()["is_compiled"]
    assert not post(server, "view", EMPTY | {"size": 4}).json()["is_compiled"]


def test_analysis_lends_a_move_none_of_its_visits():
    thinker, game, never = Thinker(zero.load_model("default")), Game(**EMPTY), threading.Event()
    while thinker.analyse("a", game, False, never)["visits"] < 50:
        pass
    thinker.move("a", game, {"simulations": 4}, never)
    assert thinker._tab("a").engine.session.visits.sum() == 4


def test_a_run_serves_none_of_the_files_beside_it(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "samples/run-v1", tmp_path / "run")
    (tmp_path / "private.sgf").write_text("(;C[private])")
    (run / "games/000007.sgf").symlink_to(tmp_path / "private.sgf")
    with (run / "metrics.jsonl").open("a") as file:
        file.write('{"iteration": 7, "lo')
    with serving(run) as server:
        assert requests.get(f"{server.url}/api/run").json()["latest"]["iteration"] == 2
        statuses = [
            requests.get(f"{server.url}/api/run/games/{name}").status_code
            for name in (2, 7, 8, "..%2f..%2fprivate")
        ]
        client = http.client.HTTPConnection(server.url.removeprefix("http://"))
        body, kind = json.dumps({"size": 3, "komi": 2.5}), {"Content-Type": "application/json"}
        client.request("POST", "/api/move?tab=a&simulations=20000", body, kind)
        wait_until_busy(psutil.Process(server.pid))  # `serving` checks that Ctrl-C is quiet.
    client.close()
    assert statuses == [200, 400, 400, 404]


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "Address already in use" in capsys.readouterr().err
