import dataclasses
import functools
import json
import shutil
import time
from pathlib import Path

import jax
import pytest

import zero
from tests.arena.fakes import SAMPLE_RUN, Fake
from tests.runs import contents, start
from zero import players
from zero.arena import ledger
from zero.arena.results import Forfeit
from zero.runtime import files
from zero.search.selection import Gumbel
from zero.search.signature import signature

SAMPLE = Path(__file__).parents[1] / f"samples/ratings-v{ledger.FORMAT_VERSION}"


def records(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.sgf")}


@pytest.mark.slow
def test_a_killed_job_goes_on_from_the_games_that_it_has(tmp_path):
    players, out = ["random", Fake(tmp_path, "resign").player], tmp_path / "out"
    with start("rate", *players, "--size=3", "--games=100000", f"--out={out}") as process:
        while len(records(out)) < 10:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.kill()
    (results,) = out.glob("*/results.json")
    counted = [int(game) for game in json.loads(results.read_text())["points"]]
    kept = {path: when for path, when in records(out).items() if int(path.stem) in counted}
    games = max(counted) + 10
    ratings = zero.rate_players(players, size=3, games=games, out=out)
    assert [(each.wins, each.losses) for each in ratings] == [(games, 0), (0, games)]
    assert len(records(out)) == games
    assert kept.items() < records(out).items()


def test_stored_games_serve_only_the_same_players_on_the_same_terms(tmp_path):
    path, out = tmp_path / "model.npz", tmp_path / "out"
    model = zero.load_model(SAMPLE_RUN)
    model.save(path)

    def new_games(players=(path, "random"), **terms):
        before = records(out)
        zero.rate_players(players, **{"games": 8, "simulations": 4, "out": out} | terms)
        return len(records(out).items() - before.items())

    assert new_games() == 8
    assert new_games() == new_games(["random", model]) == new_games(games=4) == 0
    assert new_games(games=16) == 8
    assert new_games(komi=0) == new_games(seed=1) == new_games(simulations=2) == 8
    halved = jax.tree.map(lambda weights: weights / 2, model.variables)
    dataclasses.replace(model, variables=halved).save(path)
    assert new_games() == 8


def test_a_program_is_another_player_once_a_file_that_it_names_changes(tmp_path):
    weights = tmp_path / "weights"
    players = ["random", Fake(tmp_path, "resign", f"--weights={weights}").player]
    for text, games in [("old", 2), ("old", 2), ("new", 4)]:
        weights.write_text(text)
        zero.rate_players(players, size=3, games=2, out=tmp_path)
        assert len(records(tmp_path)) == games


def test_forfeits_are_charged_to_their_player_and_copies_play_their_own_games(tmp_path):
    crasher = Fake(tmp_path, "crash").player
    rate = functools.partial(zero.rate_players, size=3, games=2, out=tmp_path)
    ratings = rate([crasher, "random", f"{crasher} "], anchor="random")
    assert [len(each.forfeits) for each in ratings] == [3, 0, 3]
    assert ratings[0].elo < ratings[1].elo == 0
    assert len(records(tmp_path)) == 6
    assert rate([crasher, "random", f"{crasher} "], anchor="random") == ratings


def test_a_second_job_in_one_folder_is_refused(tmp_path):
    with files.locked(tmp_path, "test"), pytest.raises(zero.ZeroError, match="another rating job"):
        zero.rate_players([SAMPLE_RUN], out=tmp_path)


def test_a_stored_pairing_opens():
    (path,) = SAMPLE.glob("*/results.json")
    stored = ledger.Ledger(SAMPLE, json.loads(path.read_text())["terms"])
    assert stored.points == {0: 1, 1: 1}
    cause = "played 'Z99', which is not a move on this board"
    assert stored.forfeits[0] == Forfeit(1, "gtp:sh engine", "White", cause)


@pytest.mark.parametrize(
    ("change", "cause"), [({"format_version": 99}, "version 99"), ({"points": []}, "damaged")]
)
def test_a_newer_or_damaged_pairing_is_refused_and_left_alone(change, cause, tmp_path):
    (path,) = shutil.copytree(SAMPLE, tmp_path / "out").glob("*/results.json")
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | change))
    before = contents(tmp_path)
    with pytest.raises(zero.ZeroError, match=cause):
        ledger.Ledger(tmp_path / "out", stored["terms"])
    assert contents(tmp_path) == before


def test_games_of_a_search_that_has_since_changed_are_not_reused(monkeypatch):
    named = players.resolve("default", 0, players.search_config(4, "gumbel"), None, ())
    before = players.identity(named)
    assert "search" not in before  # So the games that a release stored still serve.
    monkeypatch.setattr(players, "signature", signature.__wrapped__)
    monkeypatch.setattr(Gumbel, "select", lambda self, node, unlisted=0: node.log_prior.argmax())
    assert players.identity(named) != before


def test_a_program_whose_run_has_trained_on_is_another_player(tmp_path):
    (tmp_path / "models").mkdir()
    config, found = players.search_config(4, "gumbel"), set()
    for iteration in (1, 2):
        (tmp_path / f"models/00000{iteration}.npz").write_bytes(bytes([iteration]))
        named = players.resolve(f"gtp:zero gtp --model {tmp_path}", 0, config, None, ())
        found.add(players.identity(named))
    assert len(found) == 2
