"""The Makefile's own logic, with stand-ins that record what they were asked to do."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# A TPU VM's Python 3.10, which can install uv, which makes an environment of recorders.
RUN_LAUNCHER = f'[ "$2" = tpu ] && exec "{sys.executable}" "$@"'
OLD_PYTHON = f"""#!/bin/sh
{RUN_LAUNCHER}
[ "$1" = -c ] && exit 1
mkdir "$6/bin" && cp "$(dirname "$0")/uv" "$6/bin/uv"
"""
UV = """#!/bin/sh
echo "uv $*" >> log
mkdir -p .venv/bin
for name in pip python zero; do cp recorder .venv/bin/$name; done
"""
RECORDER = f"""#!/bin/sh
{RUN_LAUNCHER}
echo "$JAX_PLATFORMS$TPU_SKIP_MDS_QUERY" "$(basename "$0")" "$@" >> log
"""


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "setup.cfg", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "tpu", tmp_path / "tpu")
    (tmp_path / "src").symlink_to(ROOT / "src")
    pythons = [(f"python3{minor}", OLD_PYTHON) for minor in ("", ".11", ".12", ".13")]
    for name, script in [*pythons, ("uv", UV), ("recorder", RECORDER), ("gcloud", RECORDER)]:
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)

    def run(*arguments, **variables):
        command = ["make", *arguments, f"TPU_DEVICES={tmp_path}/accel*"]
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", **variables}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_tpu_train_brings_its_own_python_installs_once_and_insists_on_the_tpu(make, tmp_path):
    (tmp_path / "accel0").touch()
    assert make("tpu-train").returncode == 0
    assert make("tpu-train", "PRESET=tpu-19x19", "ARGS=--minutes 5").returncode == 0
    assert make("tpu-smoke", TPU_SKIP_MDS_QUERY="1").returncode == 0
    assert [line.strip() for line in (tmp_path / "log").read_text().splitlines()] == [
        "uv venv --seed --allow-existing --python 3.12 .venv",
        "python -m pip install --quiet --constraint constraints.txt --editable .[tpu,web]",
        "tpu,cpu zero train --preset tpu-9x9 --run-dir runs/tpu-9x9",
        "tpu,cpu zero train --preset tpu-19x19 --run-dir runs/tpu-19x19 --minutes 5",
        "tpu,cpu zero tpu-smoke",
    ]


@pytest.mark.parametrize("target", ["train", "tpu-train"])
def test_neither_make_nor_a_shell_reads_the_users_text_as_code(make, tmp_path, target):
    (tmp_path / "accel0").touch()
    assert make("tpu-smoke").returncode == 0
    text = "$(shell touch ran) `touch ran`; touch ran $HOME * #"
    assert make(target, f"PRESET={text}", f"ARGS={text} 'a  b'").returncode == 0
    last_line = (tmp_path / "log").read_text().splitlines()[-1]
    assert last_line.endswith(f"zero train --preset {text} --run-dir runs/{text} {text} a  b")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("tpu-train", "zero train --preset tpu-9x9 --run-dir 'gs://bucket/$(shell touch ran)'"),
        ("tpu-smoke", "zero tpu-smoke"),
        ("tpu-status", "*.report"),
        ("tpu-logs", "*.log"),
        ("tpu-delete", "delete zero --force"),
    ],
)
def test_a_named_tpu_goes_to_the_launcher_with_nothing_installed(make, tmp_path, target, expected):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    place = ["TPU=zero", "ZONE=us-west4-a", "TYPE=v6e-8", "RUN_DIR=gs://bucket/$(shell touch ran)"]
    result = make(target, *place, "DRY_RUN=1")
    assert result.returncode == 0 and expected in result.stdout
    assert not any((tmp_path / name).exists() for name in (".venv", "ran"))


@pytest.mark.parametrize(
    ("target", "cause"),
    [("tpu-train", "no TPU"), ("tpu-smoke", "no TPU"), ("train", "Python 3.11")],
)
def test_an_unfit_machine_is_told_before_anything_is_installed(make, tmp_path, target, cause):
    result = make(target)
    assert result.returncode != 0
    assert cause in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_help_lists_the_targets(make):
    listed = [line.split()[1] for line in make("help").stdout.splitlines()]
    assert {"train", "tpu-train", "test", "lint", "benchmark"} <= set(listed)


def with_cards(tmp_path, *cards):
    """A stand-in for nvidia-smi. A card is its mebibytes, driver and compute capability."""
    lines = [f"NVIDIA X, {m}, {d}, {c}, {n}, GPU-{n}a" for n, (m, d, c) in enumerate(cards)]
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\n" + "".join(f"echo {x}\n" for x in lines))
    (tmp_path / "nvidia-smi").chmod(0o755)


@pytest.fixture
def installed(make, tmp_path):
    (tmp_path / "accel0").touch()
    assert make("tpu-smoke").returncode == 0
    (tmp_path / "log").write_text("")
    return lambda: (tmp_path / "log").read_text().splitlines()


@pytest.mark.parametrize(
    ("cards", "variables", "extra", "preset"),
    [
        ([], {}, None, "cpu"),
        ([(8192, "550.54.14", 8.6)], {}, "cuda12", "gpu-small"),
        ([(24564, "580.65.06", 8.9)], {}, "cuda", "gpu-large"),
        ([(81559, "580.65.06", 9.0)] * 8, {}, "cuda", "gpu-cluster"),
        ([(11264, "580.65.06", 6.1)], {}, "cuda12", "gpu-small"),
        ([(81559, "580.1", 9.0)] * 8, {"CUDA_VISIBLE_DEVICES": "3"}, "cuda", "gpu-large"),
        ([(24564, "580.1", 8.9)], {"XLA_PYTHON_CLIENT_MEM_FRACTION": ".3"}, "cuda", "gpu-small"),
    ],
)
def test_train_picks_the_extra_and_the_preset(
    make, installed, tmp_path, cards, variables, extra, preset
):
    with_cards(tmp_path, *cards)
    for _ in range(2):
        said = make("train", **variables).stdout
    *installs, first, second = installed()
    assert [line.split()[-1] for line in installs] == ([f".[{extra}]"] if extra else [])
    platforms = "cuda,cpu" if extra else ""
    assert first == second == f"{platforms} zero train --preset {preset} --run-dir runs/{preset}"
    assert f"Training {preset} on the {'GPU' if extra else 'CPU'}: " in said


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ([(8192, "470.1", 8.6)], "needs driver 525"),
        ([(2048, "580.1", 7.5)], "no preset fits"),
        ([(8192, "580.1", 8.6)] * 3, "1, 2, 4 or 8 cards"),
        ([("Failed", "to", "initialize")], "doesn't describe a usable GPU"),
    ],
)
def test_a_gpu_that_cant_be_used_is_never_passed_over_in_silence(
    make, installed, tmp_path, cards, cause
):
    with_cards(tmp_path, *cards)
    refused = make("train")
    assert refused.returncode and cause in refused.stderr and not installed()
    assert "on the CPU: JAX_PLATFORMS is cpu" in make("train", JAX_PLATFORMS="cpu").stdout


def test_a_named_preset_and_a_part_of_a_card(make, installed, tmp_path):
    with_cards(tmp_path, (4096, "580.1", 8.6))
    assert make("prove", "PRESET=smoke").returncode == 0
    assert installed()[-1] == "cuda,cpu zero prove --preset smoke"
    assert "names no whole card" in make("train", CUDA_VISIBLE_DEVICES="MIG-1").stderr
