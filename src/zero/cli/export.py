"""`zero export`: writes a run's latest model to one file."""

import argparse

from zero.alphago.system import AlphaGo
from zero.cli import outputs, own_code
from zero.cli.extras import needing
from zero.errors import ZeroError
from zero.go import Go
from zero.models import export_model, load_model, was_exported
from zero.runtime import files, process, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_dir", metavar="D", help="the run directory whose latest model is exported, or a model")
    add("--out", required=True, metavar="M", help="the model file to write")
    add(
        "--format",
        choices=("zero", "onnx"),
        default="zero",
        help="Zero's own file, or one that ONNX Runtime and others can run [%(default)s]",
    )
    add("--size", type=int, metavar="S", help="for onnx, the board's size [the model's]")
    outputs.add_flag(parser)
    own_code.add_network(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.format == "onnx":
        return _export_onnx(arguments)
    if arguments.size is not None:
        raise ZeroError(
            "--size is for --format onnx; Zero's own file keeps every size that it plays"
        )
    iteration = export_model(
        arguments.run_dir, outputs.destination(arguments.out, arguments, was_exported)
    )
    progress.tell(f"Wrote the model of iteration {iteration} to {arguments.out}")


def _export_onnx(arguments: argparse.Namespace) -> None:
    process.leave_accelerators()  # There the network would be traced in bfloat16.
    with needing("onnx"):
        from zero.nets.onnx import as_onnx, is_zeros
    out = outputs.destination(arguments.out, arguments, is_zeros)
    model = load_model(arguments.run_dir, network=own_code.load(arguments.network))
    if isinstance(model, AlphaGo):
        raise ZeroError(f"{arguments.run_dir} has several networks, and ONNX holds one")
    size = Go(model.size if arguments.size is None else arguments.size).size
    files.write_bytes(out, as_onnx(model, size))
    progress.tell(f"Wrote the model for {size}x{size} to {arguments.out}")
