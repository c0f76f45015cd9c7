"""Runs on pods of real processes: killed on a disk, stopped in a bucket, and resumed alone."""

import re
import signal

import psutil
import pytest

import zero
from tests.bucket import NAME
from tests.pods import pod
from tests.run.fake import FAKE, train
from tests.runs import TINY, TINY_FLAGS, contents, metrics, names, wait_for_line
from zero.runtime.run_directory import RunDirectory

# Every program is cached, however quickly it compiled.
CACHE = {
    "JAX_COMPILATION_CACHE_DIR": f"gs://{NAME}/compiled",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}


def fake(run_dir, iterations=1000, **options):
    return pod("-m", "tests.run.fake", run_dir, iterations, **options)


def self_play(run_dir, iterations=1000, **options):
    command = "train", "--run-dir", run_dir, "--iterations", iterations, *TINY_FLAGS
    return pod("-m", "zero", *command, **options)


def test_a_pod_survives_each_kind_of_stop_and_matches_one_host(bucket, tmp_path):
    reached = kill_one_host(tmp_path / "killed")
    compiled = set(bucket.names("compiled/"))
    url = bucket.upload(tmp_path / "killed", "pod")
    with fake(url, **CACHE) as hosts:
        resumed = int(re.search(r"\d+", wait_for_line(hosts[1], "Resuming"))[0])
        _, saved = stop_one_host(hosts, after=reached + 3)
    assert resumed >= reached - FAKE.checkpoint_interval
    assert compiled & bucket.read

    run_dir, alone = bucket.download("pod", tmp_path / "stopped"), tmp_path / "alone"
    assert names(run_dir / "checkpoints")[-1] == f"{saved:06}"
    assert {shard[1:] for shard in RunDirectory(run_dir).replay.shards()} == {(0, 2), (1, 2)}
    for folder in (run_dir, alone):
        train(FAKE.replace(iterations=saved + 8), folder)
    assert_same_run(run_dir, alone)
    assert {shard[1:] for shard in RunDirectory(run_dir).replay.shards()} == {(0, 1)}


@pytest.mark.slow
def test_self_play_on_a_pod_matches_one_host_and_resumes_on_one(trained_run, tmp_path):
    run_dir, alone = tmp_path / "pod", tmp_path / "alone"
    with self_play(run_dir) as hosts:
        output, saved = stop_one_host(hosts, after=3)
    assert "  Elo " in output
    # This host is a pod of one, so that it sums over its four devices in the same order.
    with self_play(alone, iterations=saved, count=1) as (host,):
        assert "Raise the limit" in host.communicate(timeout=300)[0]
    assert_same_run(run_dir, alone)
    # Outside a pod the sums round otherwise, and runs drift apart.
    assert metrics(run_dir)[0] == pytest.approx(metrics(trained_run)[0], rel=1e-4)

    zero.train_model(TINY.replace(iterations=saved + 8), run_dir)
    assert metrics(run_dir)[:-8] == metrics(alone)
    assert {shard[1:] for shard in RunDirectory(run_dir).replay.shards()} == {(0, 1)}


def assert_same_run(run_dir, alone):
    assert metrics(run_dir) == metrics(alone)
    assert contents(run_dir / "games") == contents(alone / "games")
    assert contents(run_dir / "models").items() >= contents(alone / "models").items()


def kill_one_host(run_dir):
    """Returns the last iteration that the pod finished."""
    with fake(run_dir, **CACHE) as (leader, other):
        output = wait_for_line(leader, "iteration 3 ")
        sockets = [
            s for host in (leader, other) for s in psutil.Process(host.pid).net_connections()
        ]
        other.kill()
        output += leader.stdout.read()
        errors = leader.stderr.read()
        if "zero: the pod broke" in errors:
            assert leader.wait() == 1
        else:  # The kill can land where no collective fails, and then JAX ends the leader.
            assert "stopped sending heartbeats" in errors
            assert leader.wait() == -signal.SIGABRT
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}
    return int(re.findall(r"^iteration (\d+)", output, re.MULTILINE)[-1])


def stop_one_host(hosts, after):
    """Returns the rest of that host's output, and the iteration that the pod saved."""
    leader, other = hosts
    output = wait_for_line(other, f"iteration {after} ")
    other.send_signal(signal.SIGTERM)
    outputs = [host.stdout.read() for host in hosts]
    assert [leader.wait(), other.wait()] == [128 + signal.SIGTERM] * 2
    (saved,) = {int(re.search(r"Iteration (\d+) is saved", each)[1]) for each in outputs}
    return output + outputs[1], saved
