"""Jobs from their request to their TPU's deletion."""

import shlex
import signal

import pytest

from tests.tpu.cloud import START, press_ctrl_c

REQUESTS = "compute tpus queued-resources"
CREATE = f"laptop {REQUESTS} create"
TRAIN = ["train", "--preset", "tpu-9x9", "--run-dir", "gs://bucket/run"]
FINISH_AT_SECOND_START = "[ $start = 2 ] || train_for_ever"


def test_a_pod_is_installed_trained_and_deleted_and_text_stays_text(cloud):
    cloud.hosts = 2
    cloud.program("zero", 'echo "done on $WORKER"')
    text = "$(echo no) `echo no`; 'a  b' \"$HOME\" *, %s \\ é"
    run_dir = f"gs://bucket/{text}"
    result = cloud.run("train", RUN_DIR=run_dir, ARGS=f"--init-from {shlex.quote(text)}")

    assert result.status == 0 and cloud.state() is None
    arguments = ["train", "--preset", "tpu-9x9", "--run-dir", run_dir, "--init-from", text]
    assert cloud.starts() == {"0-1": arguments, "1-1": arguments}
    environment = (cloud.folder / "environment").read_text()
    assert "JAX_PLATFORMS=tpu,cpu\n" in environment and "TPU_SKIP_MDS_QUERY" not in environment
    assert "JAX_COMPILATION_CACHE_DIR=gs://bucket/zero-launcher/compiled\n" in environment
    logs = cloud.run("logs").out
    assert logs.count("pip: -m pip install") == 2
    assert "done on 0" in logs and "done on 1" in logs


def test_a_preempted_pod_is_recreated_through_a_quota_error_and_a_failed_request(cloud):
    def preempt():
        cloud.preempt()
        cloud.has_capacity = False
        cloud.fail({CREATE: "RESOURCE_EXHAUSTED: Quota exceeded"})

    def fail_request():
        cloud.set_state("FAILED", failedData={"error": {"message": "no capacity"}})
        cloud.has_capacity = True

    cloud.hosts = 2
    cloud.program("zero", FINISH_AT_SECOND_START)
    cloud.when(lambda: "start 1 of worker 1" in cloud.logs(), preempt)
    cloud.when(lambda: len(cloud.calls(CREATE)) == 3, lambda: cloud.fail({}))
    cloud.when(lambda: cloud.state() == "WAITING_FOR_RESOURCES", fail_request)
    result = cloud.run("train", SPOT="1")

    assert result.status == 0 and cloud.state() is None
    assert cloud.starts() == dict.fromkeys(["0-1", "0-2", "1-1", "1-2"], TRAIN)
    for news in ("was preempted", "Quota exceeded", "no capacity"):
        assert result.out.count(news) == 1
    assert len({flags["--valid-until-time="] for flags in cloud.calls(CREATE)}) == 1
    assert "start 1 of worker 0" in cloud.logs()


def test_a_first_request_that_fails_is_deleted(cloud):
    error = {"error": {"message": "over\nquota"}}
    cloud.has_capacity = False
    cloud.when(lambda: True, lambda: cloud.set_state("FAILED", failedData=error))
    assert cloud.run("train").err == "zero: Google couldn't provide zero: over quota\n"
    assert cloud.state() is None


def test_a_tpu_that_dies_while_its_request_stays_active_is_replaced(cloud):
    def die():
        cloud.cut_power()
        cloud.sleep(900)

    cloud.program("zero", FINISH_AT_SECOND_START)
    cloud.when(cloud.is_training, die)
    assert cloud.run("train").status == 0
    assert len(cloud.calls(CREATE)) == 2


def test_a_trainer_that_crashes_or_loses_another_host_is_restarted_on_the_same_tpu(cloud):
    cloud.program("zero", "case $start in 1) exit 134;; 2) echo 'zero: pod broke'; exit 1;; esac")
    assert cloud.run("train").status == 0
    assert list(cloud.starts()) == ["0-1", "0-2", "0-3"]
    assert len(cloud.calls(CREATE)) == 1 and cloud.logs().count("pip: -m") == 1


def test_a_trainer_that_keeps_waiting_for_another_host_is_not_taken_for_a_mistake(cloud):
    def time_out():
        cloud.sleep(240)
        cloud.signal_trainers(signal.SIGUSR1)

    give_up = """trap 'echo "zero: no pod"; exit 1' USR1"""
    cloud.program("zero", f"{give_up}; [ $start = 3 ] || train_for_ever")
    cloud.when(lambda: "0-1" in cloud.starts(), time_out)
    cloud.when(lambda: "0-2" in cloud.starts(), time_out)
    assert cloud.run("train").status == 0
    assert cloud.logs().count("zero: no pod") == 2


@pytest.mark.parametrize(
    ("program", "script", "starts", "cause"),
    [
        ("zero", "echo 'zero: too big' >&2; exit 1", 2, "failed (too big)"),
        ("zero", "echo 'zero train: no such flag' >&2; exit 2", 2, "(no such flag)"),
        ("zero", "echo 'zero: a newer trainer has taken over it'; exit 1", 1, "taken over"),
        ("pip", "exit 1", 0, "installation ended with status 1, on the last of 5 tries"),
    ],
)
def test_a_failure_that_lasts_ends_the_tpu(cloud, program, script, starts, cause):
    cloud.program(program, f"echo last words; {script}")
    result = cloud.run("train")
    assert result.status == 1 and cause in result.err
    assert len(cloud.starts()) == starts
    assert cloud.state() is None and "last words" in cloud.logs()


@pytest.mark.parametrize(("last_status", "verdict"), [(0, "passed"), (1, "worker-1: failed")])
def test_a_smoke_test_waits_for_every_workers_verdict(cloud, last_status, verdict):
    cloud.hosts = 2
    # Worker 1 is late, because its first installation fails.
    cloud.program("pip", "[ $WORKER = 0 ] || [ -e tried ] || { : > tried; exit 1; }")
    cloud.program("zero", f"[ $WORKER = 0 ] || exit {last_status}")
    result = cloud.run("smoke", RUN_DIR="gs://bucket")
    assert result.status == last_status and verdict in result.out + result.err
    assert cloud.starts() == {"0-1": ["tpu-smoke"], "1-1": ["tpu-smoke"]}


def test_workers_that_cant_use_the_bucket_are_not_paid_for(cloud):
    cloud.fail({"worker storage": "403"})
    cloud.when(lambda: cloud.time() > START + 60, lambda: cloud.sleep(900))
    assert "can the TPU's account write to gs://bucket/" in cloud.run("train").err
    assert cloud.state() is None


def test_at_the_deadline_the_launcher_deletes_a_tpu_that_cant_delete_itself(cloud):
    cloud.fail({f"worker {REQUESTS}": "403", f"worker alpha {REQUESTS}": "403"})
    result = cloud.run("train", DEADLINE="3m")
    assert result.status == 1 and "deadline" in result.err
    assert "WARNING: it can't delete its TPU" in result.out
    assert cloud.state() is None and "saved by worker 0" in cloud.logs()


def test_at_the_deadline_a_request_that_still_waits_is_deleted(cloud):
    cloud.has_capacity = False
    assert "deadline" in cloud.run("train", DEADLINE="1m").err
    assert cloud.state() is None


@pytest.mark.parametrize(
    ("script", "faults", "last_line"),
    [
        ("train_for_ever", {}, "saved by worker 0\n"),
        ("echo finished", {f"worker {REQUESTS}": "an old gcloud has only alpha"}, "finished\n"),
    ],
)
def test_with_no_launcher_the_tpu_deletes_itself(cloud, script, faults, last_line):
    cloud.program("zero", script)
    cloud.fail(faults)
    cloud.launch_and_leave(DEADLINE="3m")
    while cloud.state() and cloud.time() < START + 600:
        cloud.sleep(60)
    assert cloud.state() is None and cloud.logs().endswith(last_line)
    assert not cloud.calls(f"laptop {REQUESTS} delete")


def test_a_launcher_outlasts_a_lost_connection(cloud):
    cloud.program("zero", "true")
    cloud.when(lambda: True, lambda: cloud.fail({"laptop": "no network"}))
    cloud.when(lambda: cloud.time() >= START + 180, lambda: cloud.fail({}))
    result = cloud.run("train")
    assert result.status == 0 and result.out.count("no network") == 1


def test_a_second_launcher_or_startup_script_starts_no_second_trainer(cloud):
    cloud.launch_and_leave(DEADLINE="1h")
    assert cloud.start_script(next(iter(cloud.workers))).wait(120) == 0
    cloud.when(lambda: True, press_ctrl_c)
    result = cloud.run("train", DEADLINE="2d", YES="")
    assert "until 2030-03-17T18:46:40Z" in result.out and "worker-0: running" in result.out
    assert list(cloud.starts()) == ["0-1"] and len(cloud.calls(CREATE)) == 1


def test_a_launcher_follows_the_tpu_that_another_recreates(cloud):
    def let_another_replace_it():
        cloud.preempt()
        cloud.set_state("DELETING")
        cloud.when(lambda: not cloud.state(), lambda: None)  # The launcher sees the gap.
        cloud.when(lambda: True, lambda: cloud.store(replacement))

    # The other launcher's new request is made in advance, and kept aside.
    cloud.has_capacity = False
    cloud.launch_and_leave()
    replacement = cloud.request()
    (cloud.folder / "requests/zero").unlink()

    cloud.has_capacity = True
    cloud.program("zero", FINISH_AT_SECOND_START)
    cloud.when(cloud.is_training, let_another_replace_it)
    assert cloud.run("train").status == 0
    assert list(cloud.starts()) == ["0-1", "0-2"] and len(cloud.calls(CREATE)) == 2


def test_two_launchers_that_create_at_once_share_one_tpu(cloud, monkeypatch):
    def let_another_go_first(*_):
        monkeypatch.setattr("tpu.commands._confirm", lambda *_: None)
        cloud.launch_and_leave()

    cloud.program("zero", "true")
    monkeypatch.setattr("tpu.commands._confirm", let_another_go_first)
    assert cloud.run("train").status == 0
    assert len(cloud.calls(CREATE)) == 2 and list(cloud.starts()) == ["0-1"]


def test_status_logs_and_delete_need_only_the_name_and_the_watcher_gives_way(cloud):
    seen = {}

    def look_and_delete():
        for command in ("status", "logs", "delete"):
            seen[command] = cloud.run(command, RUN_DIR="", TYPE="")

    cloud.when(lambda: "start 1" in cloud.logs(), look_and_delete)
    assert "stopped (on request)" in cloud.run("train").err

    assert "zero is ACTIVE" in seen["status"].out and "worker-0: running" in seen["status"].out
    assert "start 1 of worker 0" in seen["logs"].out
    assert seen["delete"].status == 0 and cloud.state() is None
    assert "saved by worker 0" in cloud.run("logs").out
    assert len(cloud.calls(CREATE)) == 1
    assert "has no request" in cloud.run("delete").out


def test_a_tpu_that_its_user_deletes_with_gcloud_is_not_recreated(cloud):
    cloud.has_capacity = False
    cloud.when(lambda: True, lambda: cloud.set_state("SUSPENDED", stateInitiator="USER"))
    assert cloud.run("train").err == "zero: zero was deleted\n"
    assert cloud.state() is None and len(cloud.calls(CREATE)) == 1


def test_delete_waits_until_google_allows_it(cloud):
    cloud.has_capacity = False
    cloud.launch_and_leave()
    cloud.set_state("PROVISIONING")
    cloud.when(lambda: len(cloud.calls("delete")) == 2, lambda: cloud.set_state("ACTIVE"))
    assert cloud.run("delete").status == 0 and cloud.state() is None


def test_a_deletion_that_keeps_failing_says_what_still_costs_money(cloud, monkeypatch):
    monkeypatch.setattr("tpu.machine._DELETION_TRIES", 2)
    cloud.has_capacity = False
    cloud.launch_and_leave()
    cloud.fail({f"laptop {REQUESTS} delete": "403"})
    result = cloud.run("delete")
    assert result.status == 1 and "zero may still cost money" in result.err
