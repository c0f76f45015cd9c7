"""`make check-lowering`: lowers each accelerator preset at its real size, with no accelerator."""

import sys
from collections.abc import Iterable, Iterator

import jax

from zero import networks
from zero.alphago.config import alphago_preset
from zero.diagnostics import pipeline_check, stablehlo
from zero.diagnostics.stablehlo import Allowance
from zero.runtime import devices, process
from zero.runtime.devices import Call
from zero.search import driver
from zero.selfplay.config import TrainConfig
from zero.selfplay.presets import PRESETS
from zero.selfplay.task import SelfPlay
from zero.supervised import config as supervised

PLATFORMS = {"tpu": "tpu", "cuda": "gpu"}  # the name to lower for, and what its devices call it
DEVICES = {"tpu-9x9": 4, "tpu-19x19": 4, "paper-20": 64, "paper-40": 64}  # the fewest for each
GPUS = {"gpu-small": 1, "gpu-large": 1}  # `gpu-cluster` has the programs of `tpu-19x19`.
# A simulation on the slim tree gathers a node's row and a place in Gumbel's schedule of visits.
_SLIM = {"gathers": 2}
# The general tree is indexed throughout. Beside the papers' networks that costs little.
_GENERAL = {"gathers": 80, "scatters": 50}

Program = tuple[str, Call, Allowance]


def self_play_programs(config: TrainConfig) -> Iterator[Program]:
    """Of the last stage on each set of boards. No earlier one has a larger network."""
    last = {each.round_sizes: (at, each) for at, each in enumerate(config.of_each_stage())}
    for begun, settings in last.values():
        task = SelfPlay(settings, networks.build(settings.network))
        names = [f"{verb} {board.name}" for verb in task.VERBS for board in task.boards.values()]
        in_search = _SLIM if driver.is_slim(settings.search) else _GENERAL
        for name, call in zip(names, task.programs, strict=True):
            yield f"stage {begun + 1}: {name}", call, in_search if "playing" in name else {}


def _of_the_papers() -> Iterator[Program]:
    taught = supervised.PRESETS["paper-20"].replace(size=19)
    programs = [*pipeline_check.supervised_programs("supervised paper-20", taught)]
    programs += pipeline_check.programs(alphago_preset("paper"))
    yield from ((name, call, _GENERAL) for name, call in programs)


def faults(programs: Iterable[Program], platform: str) -> tuple[list[str], int]:
    """Also returns the bytes of the largest program's arguments on a device."""
    found, most = [], 0
    with devices.imitating(PLATFORMS[platform]):
        for name, call, allowed in programs:
            found += [f"{name} has {fault}" for fault in stablehlo.faults(call, platform, allowed)]
            most = max(most, devices.size_in_bytes(call.shapes))
    return found, most


def main() -> int:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", max(DEVICES.values()))
    process.configure()
    failed = False
    for platform in PLATFORMS:
        counts = DEVICES | (GPUS if platform == "cuda" else {})
        work = {name: (count, self_play_programs(PRESETS[name])) for name, count in counts.items()}
        work["learning from records, and the 2016 pipeline"] = 8, _of_the_papers()
        for name, (count, programs) in work.items():
            with devices.targeting(jax.devices()[:count]):
                found, size = faults(programs, platform)
            verdict = "FAILED" if found else "ok"
            print(f"{verdict:6}  {name}, {count} x {platform}: {size / 1e9:.1f} GB of arrays each")
            print(*(f"        {fault}\n" for fault in found), sep="", end="", flush=True)
            failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main())
