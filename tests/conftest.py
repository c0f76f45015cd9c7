"""Tests run on four virtual CPU devices. Commands that they start get one."""

import os
import signal
import tempfile
from pathlib import Path

import pytest

from tests import bucket as stand_in

# Workers and the commands that they start share one cache, so each program compiles once. If
# JAX_COMPILATION_CACHE_DIR names a lasting one, the next run compiles only what has changed.
_CACHE = tempfile.TemporaryDirectory(prefix="zero-tests-")
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", _CACHE.name)
os.environ.update(
    JAX_PLATFORMS="cpu",
    JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0.1",
    OPENBLAS_NUM_THREADS="1",  # Its threads would spin on the other worker's core.
)
# The libraries read these once, so they are set for all tests. None can then reach a real bucket.
_BUCKET = stand_in.Bucket()
os.environ.update(stand_in.environment(_BUCKET.address, empty_folder=f"{_CACHE.name}/gcloud"))
for _name in ("JAX_NUM_CPU_DEVICES", "GOOGLE_APPLICATION_CREDENTIALS"):
    os.environ.pop(_name, None)

_MAPS = Path("/proc/self/maps")
_MOST_MAPS = 25_000  # of Linux's usual 65,530, which leaves the rest for one test


def pytest_addoption(parser):
    parser.addoption("--gnugo-positions", type=int, help="compare this many, on every board size")
    parser.addoption("--kills", type=int, default=3, help="how often to SIGKILL a training run")


def pytest_configure():
    import jax

    from zero.runtime import process

    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    jax.config.update("jax_num_cpu_devices", 4)
    process.configure()


def pytest_unconfigure():
    _CACHE.cleanup()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("ZERO_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def unload_programs():
    """Each holds hundreds of memory maps, and XLA crashes when Linux grants it no more."""
    import jax

    yield
    if _MAPS.exists() and _MAPS.read_bytes().count(b"\n") > _MOST_MAPS:
        jax.clear_caches()


@pytest.fixture
def bucket():
    yield _BUCKET
    assert not _BUCKET.refused


@pytest.fixture(scope="session")
def fake_run(tmp_path_factory):
    """Six iterations of the task that compiles nothing. Copy it before changing it."""
    from tests.run import fake

    run_dir = tmp_path_factory.mktemp("fake") / "run"
    fake.train(fake.FAKE, run_dir)
    return run_dir


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    """Six iterations of the tiny config on four devices. Copy it before changing it."""
    import zero
    from tests.runs import TINY

    run_dir = tmp_path_factory.mktemp("trained") / "run"
    zero.train_model(TINY.replace(iterations=6), run_dir)
    return run_dir


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory):
    """The same for twelve iterations of the paper's algorithm."""
    import zero
    from tests.runs import TINY_PAPER

    run_dir = tmp_path_factory.mktemp("paper") / "run"
    zero.train_model(TINY_PAPER.replace(iterations=12), run_dir)
    return run_dir


@pytest.fixture(scope="session")
def alphago_run(tmp_path_factory):
    """The same for every stage of the 2016 pipeline."""
    import zero
    from tests.alphago.runs import TINY_2016, records_in

    folder = tmp_path_factory.mktemp("alphago")
    zero.train_alphago(TINY_2016, folder / "run", games=records_in(folder))
    return folder / "run"
