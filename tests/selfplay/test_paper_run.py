"""Whole runs of the paper's algorithm."""

import io
import re

import jax
import numpy as np
import pytest

import zero
from tests.pods import pod
from tests.runs import TINY_PAPER, contents, metrics
from zero.engine.config import EngineConfig
from zero.gtp.server import Server
from zero.gtp.wire import Wire
from zero.players import engine_of


def weights(run, iteration):
    model = zero.load_model(run / f"models/{iteration:06}.npz")
    return np.concatenate([np.ravel(each) for each in jax.tree.leaves(model.variables)])


def test_only_a_network_that_passes_the_gate_becomes_the_model(paper_run):
    before = {"steps": 0, "promotions": 0, "rejections": 0}
    for line in metrics(paper_run):
        is_due = line["steps"] // 16 > before["steps"] // 16
        assert ("gate_score" in line) == is_due
        is_promoted = is_due and line["gate_score"] > TINY_PAPER.gate.score
        assert line["promotions"] == before["promotions"] + is_promoted
        assert line["rejections"] == before["rejections"] + (is_due and not is_promoted)
        old, new = (weights(paper_run, line["iteration"] - back) for back in (1, 0))
        assert (old != new).any() == is_promoted
        before = line
    assert before["promotions"] and before["rejections"]


def test_the_threshold_rises_from_never_and_games_are_resigned(paper_run):
    *_, last = metrics(paper_run)
    assert last["resign_threshold"] > -1
    assert last["resignations_tested"] > last["resignations_false"]
    assert any(b"+R]" in record for record in contents(paper_run / "games").values())


def test_a_resumed_run_equals_one_that_never_stopped(paper_run, tmp_path):
    for iterations in (7, 12):
        zero.train_model(TINY_PAPER.replace(iterations=iterations), tmp_path)
    assert metrics(tmp_path) == metrics(paper_run)
    assert contents(tmp_path / "models") == contents(paper_run / "models")


@pytest.mark.slow
def test_the_hosts_of_a_pod_share_the_gates_games(paper_run, tmp_path):
    first = next(line for line in metrics(paper_run) if "gate_score" in line)
    config = f"TINY_PAPER.replace(iterations={first['iteration']})"
    script = f"import sys, zero; from tests.runs import *; zero.train_model({config}, sys.argv[1])"
    with pod("-c", script, tmp_path) as hosts:
        assert all(f"at {first['gate_score']:.1%}" in host.communicate()[0] for host in hosts)
    assert metrics(tmp_path)[-1] == pytest.approx(first, rel=1e-3)


@pytest.mark.slow
def test_the_engine_keeps_to_the_board_of_such_a_model(paper_run, tmp_path):
    (tmp_path / "nine.sgf").write_text("(;SZ[9];B[ee])")
    script = f"boardsize 9\nloadsgf {tmp_path}/nine.sgf\nboardsize 3\ngenmove b\n"
    sink = io.BytesIO()
    engine = engine_of(zero.load_model(paper_run), EngineConfig(simulations=16))
    Server(engine, Wire(io.BytesIO(script.encode()), sink)).serve()
    assert re.fullmatch(
        r"\? unacceptable size\s+\? cannot load file: .* only 3x3\s+=\s+= ([A-C][1-3]|pass)\s+",
        sink.getvalue().decode(),
    )
