"""Runs on gs://, through the real libraries and the stand-in of tests/bucket.py."""

import functools
import json
import threading

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zero
from tests.bucket import NAME, PRIVATE
from tests.run import fake
from tests.runs import TINY, contents, metrics, names
from tpu import worker
from zero.cli.main import main
from zero.runtime import lock
from zero.runtime.checkpoints import Checkpoints
from zero.runtime.metrics import MetricsLog
from zero.runtime.run_directory import RunDirectory

TASKS = {
    "fake_run": functools.partial(fake.train, fake.FAKE),
    "trained_run": functools.partial(zero.train_model, TINY.replace(iterations=6)),
}


@pytest.mark.parametrize("task", ["fake_run", pytest.param("trained_run", marks=pytest.mark.slow)])
def test_a_takeover_and_an_interrupted_save_change_nothing(
    task, request, bucket, tmp_path, monkeypatch, capsys
):
    on_disk, train = request.getfixturevalue(task), TASKS[task]
    url, write = f"gs://{NAME}/{task}", MetricsLog.write
    claimed, seen = threading.Event(), {}

    def take_over():
        def note_claim(line):
            seen["claim"] = len(bucket.changes)
            claimed.set()

        with RunDirectory(url).lock.held(note_claim):
            seen["start"] = len(bucket.changes)

    def write_and_be_overtaken(log, line):
        write(log, line)
        if line["iteration"] == 3:
            newer.start()
            claimed.wait()

    newer = threading.Thread(target=take_over)
    with monkeypatch.context() as patch:
        patch.setattr(MetricsLog, "write", write_and_be_overtaken)
        with pytest.raises(zero.ZeroError, match=f"{worker.TAKEOVER} {url}"):
            train(url)
    newer.join()
    # The older trainer ends the writes that it had begun, and only then does the newer begin.
    late = {name.split("/")[1] for name, _ in bucket.changes[seen["claim"] : seen["start"]]}
    assert late <= {"replay", "games", "models", "trainers"}
    assert [name.split("/")[1] for name, _ in bucket.changes[seen["start"] :]] == ["trainers"]

    with monkeypatch.context() as patch:
        patch.setattr(
            bucket, "allows", lambda name: name != f"{task}/checkpoints/000004/commit_success.txt"
        )
        with pytest.raises(zero.ZeroError, match=f"can't write to {url}/checkpoints"):
            train(url)
    assert bucket.names(f"{task}/checkpoints/000004/")

    capsys.readouterr()
    train(url)
    assert "Resuming after iteration 2" in capsys.readouterr().out
    run_dir = bucket.download(task, tmp_path)
    assert metrics(run_dir) == metrics(on_disk)
    for folder in ("models", "games", "replay"):
        assert contents(run_dir / folder).items() >= contents(on_disk / folder).items()
    assert contents(run_dir).get("ratings.json") == contents(on_disk).get("ratings.json")
    assert names(run_dir / "checkpoints") == ["000004", "000006"]
    assert names(run_dir) == names(on_disk)
    events = EventAccumulator(str(run_dir / "tensorboard")).Reload().Scalars("loss")
    assert [e.value for e in events] == pytest.approx([line["loss"] for line in metrics(run_dir)])


def test_a_dead_trainer_is_waited_for_only_once(bucket, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.1)
    bucket.put("dead/trainers/0123-0", b"")
    said = []
    for _ in range(2):
        with RunDirectory(f"gs://{NAME}/dead").lock.held(said.append):
            assert len(bucket.names("dead/trainers/")) == 1
    assert len(said) == 1


def test_the_log_costs_in_proportion_to_its_length_and_outlasts_a_crash(bucket):
    run, before = RunDirectory(f"gs://{NAME}/log"), len(bucket.changes)
    lines = [{"iteration": iteration, "loss": 1.0} for iteration in range(1, 81)]
    with run.lock.held():
        log = MetricsLog(run, 0)
        for line in lines:
            log.write(line)
            log.commit(is_last=False)
        written = sum(size or 0 for name, size in bucket.changes[before:] if "metrics" in name)
        assert run.metrics_parts.numbers()
        MetricsLog(run, 79)
    whole = run.metrics.read_text()
    assert list(map(json.loads, whole.splitlines())) == lines[:79]
    assert not run.metrics_parts.numbers()
    assert written < 12 * len(whole)  # Writing the whole each time would make it 40.


def test_a_damaged_checkpoint_is_set_aside_without_a_rename(bucket):
    checkpoints = Checkpoints(RunDirectory(f"gs://{NAME}/aside").checkpoints)
    checkpoints.save(1, {"count": 1})
    before = bucket.names("aside/")
    checkpoints.set_aside(1)
    assert checkpoints.iterations() == []
    assert bucket.names("aside/") == [
        name.replace("000001", "unreadable-000001") for name in before
    ]


def test_commands_read_and_write_models_in_a_bucket(bucket, trained_run, tmp_path, capsys):
    url, model = bucket.upload(trained_run, "copy"), f"gs://{NAME}/exported.npz"
    assert main(["export", url, "--out", model]) == 0
    assert zero.load_model(model).digest() == zero.load_model(trained_run).digest()
    assert zero.load_model(model).iteration == zero.load_model(url).iteration == 6
    capsys.readouterr()
    assert main(["rate", f"{url}@4", "--games=8", f"--out={tmp_path}", "--json"]) == 0
    rated = [player["name"] for player in json.loads(capsys.readouterr().out)["players"]]
    assert rated == [f"{url}/models/{iteration:06}.npz@4" for iteration in (0, 3, 6)]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --run-dir gs://absent/run", "there is no bucket gs://absent"),
        (f"train --run-dir gs://{PRIVATE}/run", "gcloud auth application-default login"),
        (f"match random gs://{NAME}/absent", "there is no model or run directory"),
        ("export default --out gs://absent/model", "there is no bucket gs://absent"),
    ],
)
def test_a_bucket_out_of_reach_gets_one_line(command, cause, bucket, capfd, caplog):
    assert main(command.split()) == 1
    output, errors = capfd.readouterr()
    assert (output, errors.count("\n"), caplog.text) == ("", 1, "")
    assert cause in errors
