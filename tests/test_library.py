"""The names that scripts use."""

import os
import re
import subprocess
import sys
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np
import optax
import pytest

import zero
from tests.runs import TINY, metrics
from zero import networks
from zero.engine.config import EngineConfig
from zero.go import Go
from zero.models import export_model
from zero.players import engine_of


class Perceptron(nn.Module):
    """Tied to one board size, with no ownership or score, and with dropout and a sown loss."""

    widths: list[int]

    @nn.compact
    def __call__(self, planes, train):
        hidden = planes.reshape(len(planes), -1)
        for width in self.widths:
            hidden = nn.Dropout(0.1, deterministic=not train)(nn.relu(nn.Dense(width)(hidden)))
        self.sow("losses", "activity", 0.01 * hidden**2)
        return zero.Prediction(nn.Dense(10)(hidden), nn.Dense(1)(hidden)[:, 0])


def test_a_network_of_ones_own_trains_exports_and_loads(tmp_path):
    config = TINY.replace(iterations=2, search={"algorithm": "puct"})
    own = {"network": Perceptron([8]), "optimizer": optax.lion(1e-3)}
    zero.train_model(config.replace(iterations=1), tmp_path / "run", **own)
    trained = zero.train_model(config, tmp_path / "run", **own)
    assert metrics(tmp_path / "run")[-1]["activity_loss"] > 0
    assert "ownership_loss" not in metrics(tmp_path / "run")[-1]
    export_model(tmp_path / "run", tmp_path / "model")
    loaded = zero.load_model(tmp_path / "model", network=Perceptron([8]))
    untrained = zero.load_model(tmp_path / "run/models/000000.npz", network=Perceptron([8]))
    states = jax.vmap(Go(3).init, axis_size=1)()
    assert loaded.predict(states).value == trained.predict(states).value
    assert loaded.predict(states).value != untrained.predict(states).value
    assert engine_of(loaded, EngineConfig()).only_size == 3
    two_inputs = zero.Network(Perceptron([8]), encode=lambda at: (zero.default_planes(at), at.komi))
    for mistake, cause in [
        (lambda: zero.train_model(config, tmp_path / "b", network=two_inputs), "fails on inputs"),
        (lambda: zero.load_model(tmp_path / "run"), "custom network Perceptron"),
        (lambda: zero.load_model(tmp_path / "run", network=Perceptron([9])), "don't fit"),
        (lambda: zero.play_match(loaded, "random", size=4), "4x4"),
        (lambda: zero.train_model(config, tmp_path / "run"), "Perceptron, not the built-in"),
        (
            lambda: zero.train_model(config, tmp_path / "run", **own | {"optimizer": optax.sgd(1)}),
            "optimiser is ScaleByLionState .*, not EmptyState",
        ),
        (lambda: zero.load_model("default", network=Perceptron([8])), "built-in network"),
        (lambda: zero.load_model(tmp_path / "run", network=Perceptron), "an instance of"),
    ]:
        with pytest.raises(zero.ZeroError, match=cause):
            mistake()


def test_a_model_file_that_holds_sown_losses_opens(tmp_path):
    network = networks.build(TINY.network, Perceptron([8]))
    stored = Perceptron([8]).init(jax.random.key(0), np.zeros((2, 3, 3, 16)), False)
    assert "losses" in stored
    zero.Model(network, stored, size=3, komi=2.5, iteration=1).save(tmp_path / "model")
    loaded = zero.load_model(tmp_path / "model", network=Perceptron([8]))
    np.testing.assert_equal(jax.device_get(loaded.variables), {"params": stored["params"]})


def test_an_encoding_that_hides_a_varied_komi_is_refused(tmp_path):
    network = zero.Network(Perceptron([8]), encode=zero.go.stones)
    with pytest.raises(zero.ZeroError, match="komi varies, but the network's input"):
        zero.train_model(TINY, tmp_path / "run", network=network)


def test_wrong_outputs_are_named_before_a_run_is_made(tmp_path):
    with pytest.raises(zero.ZeroError, match=r"policy_logits must be \(2, 17\), not \(2, 10\)"):
        zero.train_model(TINY.replace(size=4), tmp_path / "run", network=Perceptron([8]))
    assert not list(tmp_path.iterdir())


def test_a_name_in_the_place_of_a_config_or_a_model_is_explained(tmp_path):
    with pytest.raises(zero.ZeroError, match=r"zero\.preset\(\), and 'smoke'"):
        zero.train_model("smoke", tmp_path)
    with pytest.raises(zero.ZeroError, match="no model or run directory"):
        zero.search_positions(tmp_path / "absent", jax.vmap(Go(3).init, axis_size=1)())


def test_changing_a_preset():
    config = zero.preset("cpu", seed=np.int64(3), search={"simulations": 64})
    assert (config.size, config.minutes, config.search.simulations) == (9, 60, 64)
    assert type(config.seed) is int
    assert config.replace(search={"root_moves": 4}).search.simulations == 64
    assert config.replace(iterations=5).minutes is None
    assert zero.preset("cpu").search.simulations == 12


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("gpu", {}, "choose from smoke"),
        ("cpu", {"search": {"simulation": 1}}, "search.simulation is not.*mean simulations"),
        ("cpu", {"search": 16}, "search must be a dict"),
        ("cpu", {"size": 9.5}, "size must be a whole number"),
        ("cpu", {"size": None}, "size must be a whole number"),
    ],
)
def test_a_bad_change_is_named(name, changes, cause):
    with pytest.raises(zero.ZeroError, match=cause):
        zero.preset(name, **changes)


def test_every_public_name_exists_but_the_rules_load_without_them():
    assert all(callable(getattr(zero, name)) for name in zero.__all__)
    check = "import sys, zero.go; sys.exit('mctx' in sys.modules or 'orbax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_script_that_only_loads_a_model_gets_the_fast_settings(tmp_path):
    """XLA has read the flags: it lists them beside each program that it compiled."""
    check = "import jax, zero; zero.load_model('default'); jax.jit(lambda x: -x)(1)"
    flags = f"--xla_dump_to={tmp_path}"
    environment = os.environ | {"XLA_FLAGS": flags, "JAX_ENABLE_COMPILATION_CACHE": "false"}
    subprocess.run([sys.executable, "-c", check], env=environment, check=True)
    (options,) = tmp_path.glob("*lambda*.debug_options")
    assert "xla_cpu_collective_call_terminate_timeout_seconds: 604800" in options.read_text()


@pytest.mark.slow
def test_the_examples_on_the_librarys_page_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/library.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["data"].policy.shape[1] == 26 and names["planes"].shape[1:] == (5, 5, 16)

    # Under stock mctx, Black answers a pass with the pass that wins.
    game = names["game"]
    state = game.step(game.step(game.init(), 40), 81)
    states = jax.tree.map(lambda field: field[None], state)
    output, _ = names["recurrent"](None, None, np.array([81]), states)
    assert (output.reward.tolist(), output.discount.tolist()) == ([1], [0])
