import os

import jax
import pytest

from zero.runtime import sharing


@pytest.fixture
def platforms_set(tmp_path, monkeypatch):
    found = []
    monkeypatch.setattr(sharing, "LOCK", str(tmp_path / "lock"))
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(jax.config, "update", lambda name, value: found.append(value))
    return found


def test_a_command_takes_the_cpu_only_while_a_trainer_has_the_accelerator(
    platforms_set, monkeypatch, capsys
):
    with sharing.claimed():  # This trainer is on the CPU.
        sharing.give_way(print)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    with sharing.claimed(), sharing.claimed():
        assert not platforms_set
        sharing.give_way(print)
        assert platforms_set == ["cpu"]
    sharing.give_way(print)
    assert platforms_set == ["cpu"]
    assert capsys.readouterr().out.count("runs on the CPU") == 1
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"


def test_a_users_own_choice_holds(platforms_set, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    os.environ["JAX_PLATFORMS"] = "cuda"
    with sharing.claimed():
        sharing.give_way(print)
    assert not platforms_set
