import contextlib
import http.client
import json
import re
import shutil
import socket
import threading
from pathlib import Path

import psutil
import pytest
import requests
from sgfmill import sgf

import zero
from tests.boards import FINISHED, action, grid
from tests.web.servers import serving
from zero.cli.main import main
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
        ("POST", "/api/open", {"Content-Length": "8000001"}, 413),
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
        ("view", {"steps": [{"colour": 0, "action": 81}] * 5001}, "steps: .* 5000"),
        ("view", {"steps": [{"colour": 0, "action": 0}] * 2}, "A9 is occupied"),
        ("view", {"steps": [{"colour": 0, "action": 82}]}, "neither a move nor a board"),
        ("new?handicap=1", {}, "from 2 to 9"),
    ],
)
def test_a_mistake_is_named(server, path, changes, cause):
    answer = post(server, path, EMPTY | changes)
    assert answer.status_code == 400
    assert re.search(cause, answer.json()["error"])


def test_a_record_comes_back_as_it_went_in(server):
    root = r"SZ[5]KM[1]RU[Japanese]PB[a\]b]HA[2]AB[bb][dd]C[first]"
    text = rf"(;{root};W[cc]C[x\]y];AE[bb]AW[aa];W[ee];B[])"
    game = requests.post(f"{server.url}/api/open", data=text).json()["game"]
    saved = post(server, "save", game).json()["sgf"]
    assert requests.post(f"{server.url}/api/open", data=saved).json()["game"] == game
    record = sgf.Sgf_game.from_string(saved)
    root, first, setup, *_ = record.get_main_sequence()
    assert (record.get_handicap(), root.get("PB"), first.get("C")) == (2, "a]b", "x]y")
    assert root.get("RU") == "Japanese"
    assert setup.get_setup_stones() == (set(), {(4, 0)}, {(3, 1)})


def test_a_player_can_dispute_the_count(server):
    game = EMPTY | {"steps": [{"colour": 0, "board": grid(FINISHED).ravel().tolist()}]}
    found = post(server, "score", game).json()
    assert (found["dead"], found["result"]) == ([action("B8", 9), action("H3", 9)], "B+1.5")
    # White's stone lives, and its five empty neighbours become nobody's.
    assert post(server, f"score?disputed={action('B8', 9)}", game).json()["result"] == "W+5.5"


def test_two_tabs_keep_their_own_searches(server):
    other = EMPTY | {"steps": [{"colour": 0, "action": 0}]}
    visits = [
        [
            post(server, f"analyse?tab={tab}", game).json()["visits"]
            for tab, game in enumerate([EMPTY, other])
        ]
        for _ in range(4)
    ]
    assert all(sorted(set(each)) == list(each) for each in zip(*visits, strict=True))


@pytest.mark.parametrize("path", ["move?tab=a&simulations=20000", "review"])
def test_a_closed_tab_stops_its_search(server, path):
    """Either search, left to finish, would take several times the processor time allowed."""
    process, passes = psutil.Process(server.pid), [{"colour": 0, "action": 81}] * 2000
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
    thinker.move("a", game, 4, never)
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
