import json
from types import SimpleNamespace

import pytest
import scipy

import zero
from tests.arena.fakes import SAMPLE_RUN
from zero import players
from zero.arena.arms import compare
from zero.cli.main import main


def rated(*elos):
    return [SimpleNamespace(name=str(elo), elo=elo) for elo in elos]


def test_an_arms_lead_has_welchs_interval():
    old, new = [10.0, -30.0, 50.0], [44.0, 100.0, -66.0, 112.0]
    first, second = compare({"old": rated(*old), "new": rated(*new)})
    assert (first.elo, first.runs, first.difference_interval) == (0, (0, -40, 40), None)
    assert second.elo == pytest.approx(47.5 - 10)
    welch = scipy.stats.ttest_ind(new, old, equal_var=False).confidence_interval()
    assert second.difference_interval == pytest.approx(tuple(welch))
    alone = scipy.stats.ttest_1samp([elo - 10 for elo in new], 0).confidence_interval()
    assert second.elo_interval == pytest.approx(tuple(alone))


def test_the_command_rates_each_runs_latest_model(tmp_path, capsys):
    run, first = str(SAMPLE_RUN), f"{SAMPLE_RUN}/models/000000.npz"
    arms = ["--arm", "a", first, "random", "--arm", "b", run, f"{run}@2,root-moves=2"]
    flags = f"--games 4 --simulations 2 --out {tmp_path}".split()
    assert main(["rate", *arms, *flags, "--json"]) == 0
    a, b = json.loads(capsys.readouterr().out)["arms"]
    assert b["players"] == [f"{run}/models/000002.npz{end}" for end in ("", "@2,root_moves=2")]
    assert (a["elo"], b["elo"]) == pytest.approx((0, sum(b["runs"]) / 2))
    assert main(["rate", *arms, *flags]) == 0
    assert "Its lead's 95% interval, across runs" in capsys.readouterr().out
    for mistake, cause in [
        (arms[:4], "at least two arms"),
        ([*arms[:4], "--arm", "b", run], "at least two runs"),
        ([*arms[:4], "--arm", "b", run, first], "named twice"),
        ([*arms[:4], *arms[:4]], "the same name"),
    ]:
        assert main(["rate", *mistake, *flags]) == 1
        assert cause in capsys.readouterr().err


def resolved(entrant):
    return players.resolve(entrant, 0, players.search_config(32, "gumbel"), None, ())


def test_each_player_has_its_own_search_and_its_own_stored_games():
    run = str(SAMPLE_RUN)
    by_text = resolved(f"{run}@8,algorithm=puct,c-puct=2.5,pass_lookahead=false")
    changes = {"simulations": 8, "algorithm": "puct", "c_puct": 2.5, "pass_lookahead": False}
    assert (
        by_text.config == resolved((run, changes)).config == resolved(run).config.replace(**changes)
    )
    assert resolved(f"{run}@algorithm=paper").config.leaf_symmetries
    entrants = [run, f"{run}@c_puct=2", f"{run}@c_puct=3", f"{run}@algorithm=puct", f"{run}@32"]
    *different, same = (players.identity(resolved(entrant)) for entrant in entrants)
    assert len(set(different)) == 4 and same == different[0]
    for suffix, cause in [
        ("@cpuct=2", "did you mean c_puct"),
        ("@temperature=2", "only in self-play"),
        ("@c_puct=high", "must be a number"),
    ]:
        with pytest.raises(zero.ZeroError, match=cause):
            resolved(run + suffix)
