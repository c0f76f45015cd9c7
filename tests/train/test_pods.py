"""One run's life on a pod: killed on a disk, stopped in a bucket, and resumed on one device."""

import re
import signal

import psutil
import pytest

from tests.bucket import NAME
from tests.pods import pod
from tests.runs import TINY, TINY_FLAGS, contents, finish, metrics, names, start, wait_for_line
from zero.runtime.run_directory import RunDirectory

CACHE = {"JAX_COMPILATION_CACHE_DIR": f"gs://{NAME}/compiled"}
UNRATED = "--rating-share=0"  # Spares its compiling.


def train(run_dir, *flags, iterations=1000, **options):
    command = "train", "--run-dir", run_dir, "--iterations", iterations, *TINY_FLAGS
    return pod("-m", "zero", *command, *flags, **options)


def test_a_pod_survives_each_kind_of_stop_and_matches_one_host(trained_run, bucket, tmp_path):
    reached = kill_one_host(tmp_path / "killed")
    compiled = set(bucket.names("compiled/"))
    resumed, saved = restart_and_stop_one_host(bucket.upload(tmp_path / "killed", "pod"), reached)
    assert resumed >= reached - TINY.checkpoint_interval
    assert len(compiled & bucket.read) >= 3  # play, store and learn

    run_dir = bucket.download("pod", tmp_path / "stopped")
    assert names(run_dir / "checkpoints")[-1] == f"{saved:06}"
    assert {shard[1:] for shard in RunDirectory(run_dir).replay.shards()} == {(0, 2), (1, 2)}

    # This host is a pod of one, so that it sums over its four devices in the same order.
    alone = tmp_path / "alone"
    with train(alone, UNRATED, iterations=saved, count=1) as (host,):
        assert "Raise the limit" in host.communicate(timeout=300)[0]
    assert metrics(run_dir) == metrics(alone)
    assert contents(run_dir / "games") == contents(alone / "games")
    assert contents(run_dir / "models").items() >= contents(alone / "models").items()
    # Outside a pod the sums round otherwise, and runs drift apart.
    assert metrics(run_dir)[0] == pytest.approx(metrics(trained_run)[0], rel=1e-4)

    finish(start("train", "--run-dir", run_dir, "--iterations", saved + 8))
    assert metrics(run_dir)[:-8] == metrics(alone)
    assert {shard[1:] for shard in RunDirectory(run_dir).replay.shards()} == {(0, 1)}


def kill_one_host(run_dir):
    """Returns the last iteration that the pod finished."""
    with train(run_dir, **CACHE) as (leader, other):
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
    assert "  Elo " in output
    return int(re.findall(r"^iteration (\d+)", output, re.MULTILINE)[-1])


def restart_and_stop_one_host(run_dir, reached):
    """Returns the iterations that the pod resumed after and saved."""
    with train(run_dir, UNRATED, **CACHE) as (leader, other):
        resumed = int(re.search(r"\d+", wait_for_line(other, "Resuming"))[0])
        wait_for_line(other, f"iteration {reached + 3} ")
        other.send_signal(signal.SIGTERM)
        outputs = [host.stdout.read() for host in (leader, other)]
        assert [leader.wait(), other.wait()] == [128 + signal.SIGTERM] * 2
    (saved,) = {int(re.search(r"Iteration (\d+) is saved", output)[1]) for output in outputs}
    return resumed, saved
