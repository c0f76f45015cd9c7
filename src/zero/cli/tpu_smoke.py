import argparse

import jax

from zero.diagnostics import smoke
from zero.errors import ZeroError
from zero.runtime import devices, pod, process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "On a pod, start it on every host."


def run(arguments: argparse.Namespace) -> None:
    named = jax.config.values["jax_platforms"]
    if named and "cpu" not in named:
        jax.config.update("jax_platforms", f"{named},cpu")
    process.configure()
    with pod.joined():
        device = smoke.accelerator()
        print(f"Comparing {devices.describe()} with the CPU", flush=True)
        failed = []
        for name, detail, is_good in smoke.findings(device):
            print(f"{'ok' if is_good else 'FAILED':6}  {name}: {detail}", flush=True)
            failed += [] if is_good else [name]
    if failed:
        raise ZeroError(f"the {device.device_kind} and the CPU disagree: {'; '.join(failed)}")
