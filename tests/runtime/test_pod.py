import jax
import pytest

from tests.pods import pod as start_pod
from zero.errors import ZeroError
from zero.runtime import pod

HOST_SCRIPT = """
import pathlib, sys
import zero
from zero.runtime import hosts, pod
from zero.runtime.lock import Lock
from zero.runtime.signals import Stop
from zero.run import loop, start

def fail_on_host_1():
    with hosts.together():
        if hosts.index() == 1:
            raise OSError("the disk is full " + "\\N{GRINNING FACE}" * 999)

def lock_own_folders():
    with Lock(pathlib.Path(sys.argv[1], str(hosts.index()))).held():
        pass

def differ():
    config = zero.preset("smoke", seed=hosts.index())
    start._require_one_config(config)

with pod.joined():
    for mistake in fail_on_host_1, lock_own_folders, differ:
        try:
            mistake()
        except zero.ZeroError as error:
            print("refused:", str(error).encode("ascii", "ignore").decode())
    print("goes on:", loop._all_go_on(is_used_up=hosts.index() == 1, stop=Stop()))
"""


@pytest.mark.slow
def test_what_happens_on_one_host_reaches_all(tmp_path):
    with start_pod("-c", HOST_SCRIPT, tmp_path) as hosts:
        outputs = [host.communicate(timeout=300)[0] for host in hosts]
    assert [host.returncode for host in hosts] == [0, 0]
    assert "refused: on host 1: the disk is full" in outputs[0]
    for output in outputs:
        for words in ("disk is full", "don't share", "different settings", "goes on: False"):
            assert words in output


@pytest.fixture
def joins(monkeypatch):
    """Records the calls of `jax.distributed.initialize`, and makes none."""
    calls = []
    monkeypatch.setattr(jax.distributed, "initialize", lambda *a, **k: calls.append((a, k)))
    return calls


def set_variables(monkeypatch, *values):
    for name, value in zip(("ZERO_COORDINATOR", "ZERO_HOSTS", "ZERO_HOST"), values, strict=False):
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(("platforms", "calls"), [(None, 0), ("cuda", 0), ("tpu,cpu", 1)])
def test_only_a_tpu_looks_for_its_pod(platforms, calls, joins, monkeypatch):
    monkeypatch.setattr(type(jax.config), "values", {"jax_platforms": platforms})
    with pod.joined():
        assert joins == [((), {})] * calls


def test_a_script_that_has_joined_is_left_alone(joins, monkeypatch):
    set_variables(monkeypatch, "127.0.0.1:1", "2", "0")
    monkeypatch.setattr(jax.distributed, "is_initialized", lambda: True)
    with pod.joined():
        assert not joins


def test_a_pod_that_could_not_be_joined_is_refused(joins, monkeypatch):
    monkeypatch.setattr(jax, "process_count", lambda: 4)
    with pytest.raises(ZeroError, match="one of 4 hosts"), pod.joined():
        pass


@pytest.mark.parametrize(
    "values",
    [
        ("127.0.0.1", "2", "0"),
        ("127.0.0.1:99999", "2", "0"),
        ("127.0.0.1:1",),
        ("127.0.0.1:1", "2", "2"),
        ("127.0.0.1:1", "two", "0"),
    ],
)
def test_a_bad_variable_is_named(values, joins, monkeypatch):
    set_variables(monkeypatch, *values)
    with pytest.raises(ZeroError, match=r"ZERO_\w+ must"), pod.joined():
        pass
    assert not joins
