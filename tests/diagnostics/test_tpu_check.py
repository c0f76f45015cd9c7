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
from zero.cli.main import main
from zero.diagnostics import chips, footprint, turns
from zero.nets.network import Network
from zero.runtime import devices
from zero.selfplay.games import new_games
from zero.train.programs import Programs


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


def test_a_model_measures_every_loop(small_chips, capsys):
    assert main(["tpu-check", *TINY_FLAGS, "--tpu", "v5e-4", "--model", "default", "--json"]) == 0
    counts = json.loads(capsys.readouterr().out)["turns"]
    assert set(counts) == set(turns.assumed(TINY))
    assert 0 < counts["tree"] < TINY.search.simulations


@pytest.mark.parametrize("name", ["tpu-9x9", "tpu-19x19"])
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
    config = zero.preset(name, selfplay={"games": 4}, replay={"positions": 4096})
    programs = Programs(config, Network(config.network))
    states = jax.eval_shape(lambda: new_games(programs.game, 1))
    arguments = jax.tree.map(
        lambda one: jax.ShapeDtypeStruct((4, *one.shape), one.dtype),
        (programs.start_shapes[0].averaged, states, np.int32(0), np.int32(0)),
    )
    found = list(products(jax.make_jaxpr(programs.play)(*arguments).jaxpr))
    assert len(found) > 2 * config.network.blocks
    assert all("network" in scopes for scopes in found)
