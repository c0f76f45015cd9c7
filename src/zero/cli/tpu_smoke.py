import argparse

from zero.diagnostics import smoke
from zero.runtime import devices, pod, process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "On a pod, start it on every host."


def run(arguments: argparse.Namespace) -> None:
    smoke.keep_the_cpu()
    process.configure()
    with pod.joined():
        device, found = smoke.accelerator(), []
        print(f"Comparing {devices.describe()} with the CPU", flush=True)
        for finding in smoke.findings(device):
            print(finding.line(), flush=True)
            found.append(finding)
        smoke.require_agreement(found)
