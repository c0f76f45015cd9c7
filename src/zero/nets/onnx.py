"""A model as an ONNX file, for runtimes other than JAX. jax2onnx does the conversion."""

import contextlib
import json
import logging
import operator
from collections.abc import Iterator
from typing import IO

import jax
import jax.numpy as jnp
from jax import Array
from jax2onnx import to_onnx

from zero.errors import ZeroError
from zero.nets.model import Model

_OPSET = 21
_PRODUCER = "zero export"
_INPUTS = ("planes", "globals")


def as_onnx(model: Model, size: int) -> bytes:
    """The network for one board size and any batch. docs/onnx.md gives its inputs and outputs."""
    model.require_size(size)
    network, shapes = model.network, model.network.input_shapes(size, batch=1)

    def outputs(*inputs: Array) -> dict[str, Array]:
        seen = network.apply(model.variables, inputs)
        found = {
            "policy_logits": seen.policy_logits if network.has_policy else None,
            "value": seen.value if network.has_value else None,
            "ownership": None if seen.ownership_logits is None else jnp.tanh(seen.ownership_logits),
            "score": seen.score,
        }
        return {name: output for name, output in found.items() if output is not None}

    try:
        names = list(jax.eval_shape(outputs, *shapes))
        with _quietly():
            graph = to_onnx(
                lambda *inputs: operator.itemgetter(*names)(outputs(*inputs)),
                [("batch", *part.shape[1:]) for part in shapes],
                model_name="zero",
                opset=_OPSET,
                input_names=_INPUTS[: len(shapes)],
                output_names=names,
            )
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ZeroError(
            f"this network can't be converted for any batch: {type(error).__name__}: {cause}"
        ) from error
    graph.producer_name = _PRODUCER
    graph.metadata_props.add(key="zero", value=json.dumps(model.header() | {"board": size}))
    return graph.SerializeToString()


def is_zeros(file: IO[bytes]) -> bool:
    """Whether `as_onnx` made this. The producer's name is a file's second field."""
    return _PRODUCER.encode() in file.read(32)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The converter prints as it works, and logs each plug-in that this JAX has no use for."""
    logging.disable(logging.ERROR)
    try:
        with contextlib.redirect_stdout(None):
            yield
    finally:
        logging.disable(logging.NOTSET)
