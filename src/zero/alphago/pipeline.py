"""The stages in order. Each has a folder of its name in the run directory, and resumes there."""

import dataclasses
import json
import os
import pathlib
import shutil
import time
from collections.abc import Sequence
from typing import TypeVar

from zero.alphago import value_games
from zero.alphago.config import STAGES, AlphaGoConfig
from zero.alphago.networks import build, read_stage
from zero.alphago.reinforce import Reinforce, pairs_on_a_device
from zero.alphago.system import PARTS, AlphaGo
from zero.errors import ZeroError
from zero.go import Go
from zero.run import stored_config
from zero.run.config import RunConfig
from zero.run.start import run_task
from zero.runtime import files, hosts, paths, pod, process, progress
from zero.runtime.progress import Display
from zero.runtime.run_directory import RunDirectory
from zero.settings import differences
from zero.supervised.data.importing import DEFAULT_HELD_OUT, Source, import_games
from zero.supervised.data.stored import SUMMARY, read_summary
from zero.supervised.task import Supervised

_SHARED = ("preset", "size", "komi", "seed", "layers", "channels")

Config = TypeVar("Config", bound=RunConfig)


def train_alphago(
    config: AlphaGoConfig,
    run_dir: str | os.PathLike[str],
    *,
    games: Source | Sequence[Source] | None = None,
    stage: str = "all",
) -> AlphaGo | None:
    """Runs or resumes one stage, or all. Returns the system, once every stage has finished.

    `games` is the experts' records, as `make_dataset` takes them. They are read once.
    """
    if stage != "all" and stage not in STAGES:
        raise ZeroError(f"there is no stage {stage!r}; choose from all, {', '.join(STAGES)}")
    run = RunDirectory(paths.local(run_dir))
    pipeline = _Pipeline(config, paths.local(run_dir))
    wanted = list(STAGES) if stage == "all" else [stage]
    if games is not None and stage != "all" and STAGES[stage] == ("games",):
        wanted.insert(0, "games")
    pipeline.check(run, wanted[0], games)
    process.configure()
    process.make_cores_devices(config.reinforce.games, config.policy.batch_size)
    with pod.joined():
        if hosts.count() > 1:
            raise ZeroError("the 2016 pipeline runs on one host, and this is a pod")
        pairs_on_a_device(config.reinforce.games)  # Now, and not once the policy has trained.
        if games is not None and pipeline.has_finished("games"):
            progress.tell(
                f"It keeps the games in {pipeline.folder / 'games'}, and reads no others."
            )
        with files.locked(pipeline.folder, "trainer"):
            stored_config.write(run, config, identity={})
            for name in wanted:
                if not pipeline.has_finished(name):
                    print(f"Stage: {name}", flush=True)
                    files.remove(run.models.path(0))  # It would hold that stage's old network.
                    pipeline.run(name, games)
            if not all(map(pipeline.has_finished, STAGES)):
                return None
            parts = {name: read_stage(pipeline.folder / name) for name in PARTS}
            system = AlphaGo.of(parts, config.search)
            system.save(run.models.path(0))
            return system


def stored_pipeline(run_dir: str | os.PathLike[str]) -> AlphaGoConfig:
    if (config := stored_config.read(RunDirectory(run_dir), AlphaGoConfig)) is None:
        raise ZeroError(f"there is no run of `zero alphago` in {run_dir}")
    return config


def next_stage(config: AlphaGoConfig, run_dir: str) -> str | None:
    """The first stage that has yet to finish."""
    pipeline = _Pipeline(config, paths.local(run_dir))
    return next((name for name in STAGES if not pipeline.has_finished(name)), None)


def has_finished(run: pathlib.Path, stage: str) -> bool:
    return _Pipeline(stored_pipeline(run), run).has_finished(stage)


def finished(run: pathlib.Path, stage: str) -> pathlib.Path:
    """The folder of a stage, which must have finished."""
    if not has_finished(run, stage):
        raise ZeroError(f"the run in {run} has yet to finish a stage: run `{stage}` first")
    return run / stage


def teraflops_of(run: pathlib.Path) -> float:
    """The work of a finished run's networks, in all of its stages."""
    logs = (files.read_bytes(RunDirectory(run / name).metrics) for name in PARTS)
    trained = sum(json.loads(log.splitlines()[-1])["teraflops"] for log in logs)
    policy, (generated,) = (
        read_stage(run / "policy"),
        read_summary(run / "positions").sizes.values(),
    )
    return trained + generated.moves * policy.network.flops(policy.size) / 1e12


@dataclasses.dataclass(frozen=True)
class _Pipeline:
    config: AlphaGoConfig
    folder: pathlib.Path

    def has_finished(self, stage: str) -> bool:
        if stage not in PARTS:
            return files.exists(self.folder / stage / SUMMARY)
        iterations = RunDirectory(self.folder / stage).models.numbers()
        return max(iterations, default=0) >= getattr(self.config, stage).iterations

    def _has_begun(self, stage: str) -> bool:
        return any(files.exists(self.folder / name) for name in (stage, f"{stage}-batches"))

    def check(self, run: RunDirectory, first: str, games: object) -> None:
        """Refuses a mistake before anything is written."""
        for needed in STAGES[first]:
            if not self.has_finished(needed):
                earliest = needed
                while unfinished := [n for n in STAGES[earliest] if not self.has_finished(n)]:
                    earliest = unfinished[0]
                raise ZeroError(f"the {first} stage lacks its input: run `{earliest}` first")
        if first == "games" and games is None and not self.has_finished("games"):
            raise ZeroError("a new run needs --games: experts' records, in a folder or an archive")
        if (stored := stored_config.read(run, AlphaGoConfig)) is None:
            if taken := next(filter(self._has_begun, STAGES), None):
                raise ZeroError(f"{run.path} holds {taken} but no run; choose another directory")
            return run.require_unused()
        has_trained = any(map(self._has_begun, PARTS))
        for name, old, new in differences(stored, self.config):
            stage, _, field = name.partition(".")
            is_fixed = has_trained if name in _SHARED else self._has_begun(stage)
            if is_fixed and field != "iterations":
                redo = "" if name in _SHARED else f"; to redo that stage, delete {stage}*"
                raise ZeroError(
                    f"the run in {run.path} has begun with {name} {old}, not {new}{redo}"
                )

    def run(self, stage: str, games: Source | Sequence[Source] | None) -> None:
        config, out, policy = self.config, self.folder / stage, self.folder / "policy"
        if stage == "games":
            assert games is not None
            summary = import_games(games, out, DEFAULT_HELD_OUT, teacher=None)
            if config.size not in summary.sizes:
                shutil.rmtree(out)
                sizes = " and ".join(f"{size}x{size}" for size in sorted(summary.sizes))
                raise ZeroError(f"size is {config.size}, but the games are all on {sizes}")
        elif stage == "reinforce":
            reinforcing = self._begun_from(config.reinforcing(), stage, policy)
            run_task(reinforcing, out, Reinforce)
        elif stage == "positions":
            self._generate(out)
        else:
            (data,) = STAGES[stage]
            taught = config.supervised(stage, self.folder / data)
            if stage == "value" and config.value.from_policy:
                taught = self._begun_from(taught, stage, policy)
            run_task(taught, out, lambda stage: Supervised(stage, build(stage.network)))

    def _begun_from(self, config: Config, stage: str, source: pathlib.Path) -> Config:
        """A stage that has begun keeps the path that it had, since the run may have moved."""
        stored = stored_config.read(RunDirectory(self.folder / stage), type(config))
        return config.replace(init_from=stored.init_from if stored else os.fspath(source))

    def _generate(self, out: pathlib.Path) -> None:
        config, batches = self.config, self.folder / "positions-batches"
        policy, reinforced = (read_stage(self.folder / name) for name in ("policy", "reinforce"))
        game, weights = Go(config.size, config.komi), (policy.variables, reinforced.variables)
        playing = value_games.generate(
            game, policy.network, weights, config.positions, config.seed, batches
        )
        with Display() as display:
            display.say("Compiling the games between the two policies.")
            began = time.monotonic()
            for done, (played, left) in enumerate(playing, 1):
                spent = time.monotonic() - began
                display.report(f"games {played:,}", spent, spent / done * left)
        value_games.to_dataset(game, batches, out)
        shutil.rmtree(batches)
