"""Each fault that `make check-lowering` looks for is planted, and must be found."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import zero
from zero.diagnostics import lowering, stablehlo
from zero.nets import winograd
from zero.runtime import devices
from zero.search import columns


def in_loops(step):
    def inner(x):
        return jax.lax.fori_loop(0, 3, lambda _, x: step(x), x)

    return lambda x: jax.lax.fori_loop(0, 3, lambda _, x: inner(x), x)


def as_board(x):
    return x.reshape(1, 2, 2, 1)


PLANTED = {
    "1 gathers": in_loops(lambda x: x[x.astype(int)]),
    "1 scatters": in_loops(lambda x: x.at[x.astype(int)].set(1)),
    "1 sorts": in_loops(jnp.sort),
    "over 2^31": lambda x: (x * jnp.ones((2**15, 2**14, 1))).sum(),
    "a call to the host": lambda x: jax.pure_callback(np.sin, x, x),
    "to the host": lambda x: (jax.debug.print("{}", x), x)[1],
    "a convolution in f32": lambda x: jax.lax.conv(as_board(x), as_board(x), (1, 1), "SAME"),
    "Winograd": lambda x: winograd.by_transforms(x.reshape(2, 2, 1), jnp.ones((3, 3, 1, 1))),
    "64-bit": lambda x: x.astype(jnp.float64) * 3,
}


def faults_of(function, platform):
    call = devices.Call(devices.parallel(function), (jax.ShapeDtypeStruct((4,), np.float32),))
    return stablehlo.faults(call, platform, allowed={})


@pytest.mark.parametrize("platform", lowering.PLATFORMS)
@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_found(fault, platform):
    with jax.enable_x64(fault == "64-bit"):
        assert fault in faults_of(PLANTED[fault], platform)[0]


def test_indexing_outside_the_inner_loops_and_arrays_that_fit_each_device_pass():
    def harmless(x):
        return (jnp.sort(x)[x.astype(int)] * jnp.ones((2**14, 2**14, 1))).sum()

    assert faults_of(harmless, "tpu") == []


def test_a_gather_that_is_planted_in_the_search_is_found(monkeypatch):
    def faults(simulations):  # Another search is traced afresh.
        config = zero.preset("tpu-9x9", network={"blocks": 1}, search={"simulations": simulations})
        with devices.targeting(jax.devices()), devices.imitating("tpu"):
            playing = next(lowering.self_play_programs(config))
            return lowering.faults([playing], "tpu")[0]

    def gathered(tree, node):
        return jax.tree.map(lambda column: column[node, jnp.arange(column.shape[1])], tree)

    assert faults(simulations=30) == []
    monkeypatch.setattr(columns, "pick", gathered)
    (fault,) = faults(simulations=31)
    assert "playing 9x9 has" in fault
    assert "gathers in its inner loops, where 2 are allowed" in fault


def test_a_window_too_large_to_index_is_refused():
    with devices.targeting(jax.devices()[:1]), pytest.raises(zero.ZeroError, match="2\\^31 words"):
        lowering.faults(lowering.self_play_programs(zero.preset("tpu-19x19")), "cuda")
