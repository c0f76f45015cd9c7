import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tpu.cloud import Cloud
from tpu import bucket, job, machine, settings, supervisor

ROOT = Path(__file__).parents[2]
TOOLS = "bash cat chmod cp env flock git gzip mkdir mktemp rm sleep tar"


@pytest.fixture(scope="session")
def closed_path(tmp_path_factory):
    """The only folder on PATH, so that a real gcloud is never found."""
    folder = tmp_path_factory.mktemp("bin")
    for name in TOOLS.split():
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")
        (folder / name).symlink_to(shutil.which(name))
    for name in ("gcloud", "python3"):
        script = Path(__file__).parent / "stand_ins" / f"{name}.py"
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{script}" "$@"\n')
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "tpu").mkdir()
    shutil.copy(ROOT / "tpu/create-venv.sh", folder / "tpu")
    for name in ("setup.cfg", "ignored"):
        (folder / name).touch()
    (folder / ".gitignore").write_text("ignored\n")
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    return folder


@pytest.fixture
def cloud(tmp_path, monkeypatch, closed_path, project):
    cloud = Cloud(tmp_path, closed_path)
    monkeypatch.chdir(project)
    for module in (bucket, job, machine, settings, supervisor):
        monkeypatch.setattr(module, "time", cloud)
    yield cloud
    cloud.cut_power()
    assert not (tmp_path / "misuse").exists(), (tmp_path / "misuse").read_text()
