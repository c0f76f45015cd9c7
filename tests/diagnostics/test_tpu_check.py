"""The CPU's compiler stands in for the TPU's here. `make check-tpu` uses the real one."""

import importlib.util
import json
import re

import jax
import numpy as np
import pytest
from jax.extend.core import subjaxprs

import zero
from tests.runs import TINY, TINY_FLAGS
from zero import networks
from zero.cli.main import main
from zero.diagnostics import chips, footprint, tpu_check, turns
from zero.runtime import devices
from zero.selfplay.replay import Window
from zero.selfplay.task import SelfPlay


@pytest.fixture
def small_chips(monkeypatch):
    monkeypatch.setattr(chips, "absent_devices", lambda target: jax.devices())
    monkeypatch.setitem(chips.CHIPS, "v5e", chips.CHIPS["v5e"]._replace(memory=2**24))


@pytest.mark.parametrize(
    ("name", "topology", "shape"),
    [
        ("v5e-1", "v5e", (1, 1)),
        ("v5litepod-8", "v5e", (2, 4)),
        ("V6e-16", "v6e", (4, 4)),
        ("v4-8", "v4", (2, 2, 1)),
        ("v4-32", "v4", (2, 2, 4)),
        ("v5p-16", "v5", (2, 2, 2)),
    ],
)
def test_slices_have_the_shapes_that_google_gives_them(name, topology, shape):
    found = chips.slice_named(name)
    assert (found.chip.topology, found.shape) == (topology, shape)


@pytest.mark.parametrize(
    ("tpu", "cause"),
    [
        ("v3-8", "'v3-8' is not a TPU"),
        ("v5e", "and a size"),
        ("v5e-6", "sizes 1, 4, 8, 16"),
        ("v5e-8", "install Zero's `tpu` extra"),
    ],
)
def test_an_unknown_tpu_or_a_missing_compiler_is_named(tpu, cause, monkeypatch, capsys):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "libtpu" and find(name))
    assert main(["tpu-check", "--tpu", tpu]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_a_config_that_is_too_large_is_given_flags_with_which_it_fits(small_chips, capsys):
    command = ["tpu-check", *TINY_FLAGS, "--tpu", "v5e-4", "--replay.positions", "2000000"]
    assert main(command) == 1
    output, errors = capsys.readouterr()
    assert "which doesn't fit" in output
    advice = re.fullmatch(r"zero: this doesn't fit a v5e-4; it does with (.*)\n", errors)[1].split()
    assert advice[0] == "--replay.positions"

    assert main([*command, *advice, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["fits"]
    assert 2**22 < report["hbm_bytes"] <= 2**24
    assert set(report["cycles"]) == {"network", "rules", "tree"}
    share = report["cycles"]["network"] / sum(report["cycles"].values())
    assert report["network_share"] == pytest.approx(share)
    assert report["turns"]["tree"] == 6

    assert main([*command, *advice]) == 0
    assert re.search(rf"{share:.1%}  network\n.*assumed", capsys.readouterr().out, re.DOTALL)


def test_the_size_in_a_refusal_is_read():
    refusal = "RESOURCE_EXHAUSTED: Ran out of memory in hbm. Used 26.50G of 15.75G hbm."
    assert footprint._bytes_wanted(refusal) == 26.5 * 2**30
    assert footprint._bytes_wanted(refusal.replace("26.50G", "1.25T")) == 1.25 * 2**40
    with pytest.raises(zero.ZeroError, match=r"refused a program: .* vmem"):
        footprint._bytes_wanted("RESOURCE_EXHAUSTED: Used 130.50M of 128.00M vmem.")


def test_a_window_that_is_long_games_alone_is_shrunk_through_the_games(monkeypatch):
    def only_a_window(config, absent):
        rows = Window(config.size, config.selfplay, config.replay).rows
        nothing = footprint.Compiled("text", 0, 0, 0, 0)
        learn = footprint.Compiled("text", rows * config.selfplay.games, 0, 0, 0)
        return footprint.Footprint(nothing, nothing, learn)

    monkeypatch.setattr(tpu_check, "footprint", only_a_window)
    config = zero.preset("tpu-19x19", selfplay={"games": 65536}, replay={"positions": 1000})
    found = only_a_window(config, None)
    assert tpu_check._advice(config, found, range(8), found.peak // 2) == {"selfplay.games": 32768}


def test_running_out_of_memory_is_one_line(monkeypatch, tmp_path, capsys):
    def refuse(shapes):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: 3 GB wanted\nat length")

    monkeypatch.setattr(devices, "zeros", refuse)
    assert main(["train", *TINY_FLAGS, "--run-dir", str(tmp_path / "run")]) == 1
    assert re.fullmatch(r"zero: .* out of memory; lower .*wanted\)\n", capsys.readouterr().err)


def test_deep_searches_are_assumed_to_be_deeper():
    assert turns.assumed(TINY.replace(search={"simulations": 799}))["tree"] == 6
    assert turns.assumed(TINY.replace(search={"simulations": 800}))["tree"] == 20


def test_a_batch_is_counted_by_its_longest_loop():
    @jax.named_scope("flood")
    def halve(number):
        return jax.lax.while_loop(lambda left: left > 1, lambda left: left // 2, number)

    with turns._counting() as counts:
        jax.jit(jax.vmap(halve))(np.array([2, 32, 4]))
    assert counts == {"flood": [5]}


@pytest.mark.slow
def test_a_model_measures_every_loop(small_chips, capsys):
    assert main(["tpu-check", *TINY_FLAGS, "--tpu", "v5e-4", "--model", "default", "--json"]) == 0
    counts = json.loads(capsys.readouterr().out)["turns"]
    assert set(counts) == set(turns.assumed(TINY))
    assert 0 < counts["tree"] < TINY.search.simulations


@pytest.mark.parametrize("name", ["tpu-9x9", pytest.param("tpu-19x19", marks=pytest.mark.slow)])
def test_on_a_tpu_only_the_network_makes_matrix_products(name, monkeypatch):
    """Those round to bfloat16 there, which would corrupt a count or a bitboard."""

    def products(jaxpr, scopes=""):
        for equation in jaxpr.eqns:
            here = f"{scopes}/{equation.source_info.name_stack}"
            if equation.primitive.name in ("dot_general", "conv_general_dilated"):
                yield here
            for inner in subjaxprs(jaxpr.replace(eqns=[equation])):
                yield from products(inner, here)

    monkeypatch.setattr(devices, "platform", lambda: "tpu")
    monkeypatch.setattr(devices, "require_memory", lambda needs: None)
    config = zero.preset(name, selfplay={"games": 4}, replay={"positions": 4096})
    play, learn, store = SelfPlay(config, networks.build(config.network)).programs

    def lowered(program, shapes):
        on_each = jax.tree.map(lambda x: jax.ShapeDtypeStruct((4, *x.shape), x.dtype), shapes)
        traced = jax.jit(program).trace(*on_each)
        traced.lower(lowering_platforms=("tpu",))
        return traced.jaxpr.jaxpr

    found = list(products(lowered(*play)))
    assert len(found) > 2 * config.network.blocks
    assert all("network" in scopes for scopes in found)
    assert not list(products(lowered(*store)))
    assert list(products(lowered(*learn)))
