"""A model as an ONNX file, for runtimes other than JAX. jax2onnx does the conversion."""

import json
import logging
import operator

import jax
import jax.numpy as jnp
from jax import Array
from jax2onnx import to_onnx

from zero.nets.model import Model

_OPSET = 21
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

    names = list(jax.eval_shape(outputs, *shapes))
    logging.disable(logging.ERROR)  # It logs each of its plug-ins that this JAX has no use for.
    try:
        graph = to_onnx(
            lambda *inputs: operator.itemgetter(*names)(outputs(*inputs)),
            [("batch", *part.shape[1:]) for part in shapes],
            model_name="zero",
            opset=_OPSET,
            input_names=_INPUTS[: len(shapes)],
            output_names=names,
        )
    finally:
        logging.disable(logging.NOTSET)
    graph.metadata_props.add(key="zero", value=json.dumps(model.header() | {"board": size}))
    return graph.SerializeToString()
