"""What happens before a TPU exists: checks, the question, the request and the dry run."""

import shlex
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.tpu.cloud import press_ctrl_c

CREATE = "laptop compute tpus queued-resources create"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("TPU", ""),
        ("TPU", "--project=other"),
        ("ZONE", "us-west4"),
        ("TYPE", ""),
        ("TYPE", "v3-8"),
        ("RUN_DIR", "runs/local"),
        ("RUN_DIR", "gs://bucket/"),
        ("DEADLINE", "0h"),
        ("DEADLINE", "12"),
        ("SPOT", "no"),
        ("YES", "no"),
        ("DRY_RUN", "true"),
        ("ARGS", "--seed '1"),
        ("ARGS", "--run-dir=elsewhere"),
    ],
)
def test_bad_input_gets_one_line_before_any_call(cloud, variable, value):
    result = cloud.run("train", **{variable: value})
    assert result.status == 1
    assert result.err.startswith("zero: ") and result.err.count("\n") == 1
    assert variable in result.err
    assert not cloud.calls()


@pytest.mark.parametrize("dry_run", ["0", "1"])
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"PRESET": "tpu-19"}, "invalid choice: 'tpu-19'"),
        ({"ARGS": "--minuets 5"}, "unrecognized arguments: --minuets"),
        ({"ARGS": "--size 20"}, "size must be at most 19"),
        ({"ARGS": "--selfplay.games 100"}, "selfplay.games is 100, which 8 chips"),
        ({"ARGS": "--schedule '9 learner.batch_size=12'"}, "batch_size is 12, which 8 chips"),
        ({"ARGS": "--new-stage"}, "there is no run in gs://bucket/run"),
        ({"RUN_DIR": "gs://bucket/old"}, "preset is smoke, not tpu-9x9"),
        ({"RUN_DIR": "gs://bucket/old", "PRESET": "smoke", "ARGS": "--size 7"}, "size is 3, not 7"),
        ({"ARGS": "--branch-from gs://bucket/old"}, "preset is smoke, not tpu-9x9"),
    ],
)
def test_a_command_that_cannot_work_is_refused_on_the_laptop(cloud, variables, cause, dry_run):
    (old := cloud.folder / "buckets/bucket/old").mkdir()
    shutil.copy(Path(__file__).parents[1] / "samples/run-v2/config.json", old)
    result = cloud.run("train", DRY_RUN=dry_run, **variables)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert cause in result.err
    assert not cloud.calls(CREATE) and not cloud.calls("storage cp")


def test_the_default_deadline_leaves_a_long_preset_its_time(cloud):
    result = cloud.run("train", answer="n\n", YES="", PRESET="tpu-19x19")
    assert "until 2030-03-20T00:34:40Z" in result.out  # 48 hours, a tenth more, and two


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("API [tpu.googleapis.com] not enabled on project [1].", "gcloud services enable"),
        ("Quota limit 'TPUV5sLitepodServingPerProjectPerZoneForTPUAPI' exceeded.", "serving quota"),
    ],
)
def test_a_new_projects_refusals_are_explained(cloud, error, advice):
    cloud.fail({CREATE: error})
    assert advice in cloud.run("train").err


def test_a_missing_gcloud_is_named(cloud, tmp_path):
    assert "gcloud isn't on PATH" in cloud.run("train", PATH=str(tmp_path / "empty")).err


def test_a_missing_bucket_is_found_before_a_tpu_is_requested(cloud):
    assert "gs://typo not found" in cloud.run("train", RUN_DIR="gs://typo/run").err
    assert not cloud.calls(CREATE)


@pytest.mark.parametrize(("answer", "cause"), [("\n", "nothing was created"), (None, "YES=1")])
def test_nothing_is_created_without_consent(cloud, answer, cause):
    result = cloud.run("train", answer=answer, YES="")
    assert result.status == 1 and cause in result.err
    for fact in ("my-project", "on-demand v5litepod-8", "until 2030-03-18T17:46:40Z"):
        assert fact in result.out
    assert not cloud.calls(CREATE) and not cloud.calls("storage cp")


@pytest.mark.parametrize(
    ("kind", "spot", "accelerator", "runtime"),
    [
        ("v4-8", "0", "v4-8", "tpu-ubuntu2204-base"),
        ("v5e-16", "1", "v5litepod-16", "v2-alpha-tpuv5-lite"),
        ("v5p-32", "", "v5p-32", "v2-alpha-tpuv5"),
        ("v6e-8", "1", "v6e-8", "v2-alpha-tpuv6e"),
    ],
)
def test_a_yes_requests_the_tpu_until_the_deadline(cloud, kind, spot, accelerator, runtime):
    cloud.has_capacity = False
    cloud.when(lambda: True, press_ctrl_c)
    result = cloud.run("train", answer="y\n", YES="", TYPE=kind, SPOT=spot, DEADLINE="90m")
    [flags] = cloud.calls(CREATE)
    assert (flags["--accelerator-type="], flags["--runtime-version="]) == (accelerator, runtime)
    assert ("--spot" in flags) == (spot == "1")
    assert flags["--valid-until-time="] == "2030-03-17T19:16:40Z"
    assert result.status == 130 and "make tpu-delete TPU=zero ZONE=us-west4-a" in result.out


def test_the_workers_get_uncommitted_files_but_not_ignored_ones(cloud):
    cloud.has_capacity = False
    cloud.launch_and_leave()
    with tarfile.open(next(cloud.folder.glob("buckets/**/source.tar.gz"))) as archive:
        assert archive.getnames() == [".gitignore", "setup.cfg", "tpu/create-venv.sh"]


def test_a_quota_error_is_one_line_and_leaves_no_request(cloud):
    cloud.fail({CREATE: "RESOURCE_EXHAUSTED: Quota limit has been exceeded.\n  Limit: 0"})
    result = cloud.run("train")
    assert result.status == 1
    assert result.err.endswith(": RESOURCE_EXHAUSTED: Quota limit has been exceeded. Limit: 0\n")
    assert result.err.count("\n") == 1
    assert cloud.state() is None


def test_a_busy_tpu_or_run_is_not_given_a_second_job(cloud):
    cloud.has_capacity = False
    cloud.launch_and_leave()
    assert "has another job" in cloud.run("train", ARGS="--seed 2").err
    assert "zero already has the run" in cloud.run("train", TPU="other").err
    assert len(cloud.calls(CREATE)) == 1 and not cloud.calls("delete")


@pytest.mark.parametrize("command", ["train", "delete"])
def test_someone_elses_tpu_is_left_alone(cloud, command):
    cloud.store(
        {"name": "a/zero", "state": {"state": "ACTIVE"}, "tpu": {"nodeSpec": [{"node": {}}]}}
    )
    assert "didn't create zero" in cloud.run(command).err
    assert cloud.state() == "ACTIVE"


@pytest.mark.parametrize(
    ("command", "verbs"),
    [
        ("train", "get list cp create cat delete"),
        ("smoke", "get list cp create cat delete"),
        ("status", "get list cat"),
        ("logs", "get list ls cat"),
        ("delete", "get list cp cat delete"),
    ],
)
def test_a_dry_run_prints_each_command_and_changes_nothing(cloud, command, verbs):
    result = cloud.run(command, DRY_RUN="1", YES="")
    calls = [shlex.split(line) for line in result.out.splitlines() if line.startswith("gcloud ")]
    assert [call[4 if call[1] == "compute" else 2] for call in calls] == verbs.split()
    assert result.status == 0
    assert len(cloud.calls()) == len(cloud.calls("config get") + cloud.calls("storage cat"))
