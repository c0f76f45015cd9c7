"""Counts a function's arithmetic from its jaxpr, so the count doesn't depend on the compiler."""

import math
from typing import Any

from jax.extend.core import jaxprs_in_params


def count(jaxpr: Any) -> int:
    """Counts two operations for each multiply-add in its convolutions and matrix products."""
    total = 0
    for equation in jaxpr.eqns:
        name, options = equation.primitive.name, equation.params
        if name == "dot_general":
            (contracted, _), _ = options["dimension_numbers"]
            terms = math.prod(equation.invars[0].aval.shape[axis] for axis in contracted)
        elif name == "conv_general_dilated":
            kernel = equation.invars[1].aval
            terms = kernel.size // kernel.shape[options["dimension_numbers"].rhs_spec[0]]
        else:
            total += options.get("length", 1) * sum(map(count, jaxprs_in_params(options)))
            continue
        total += 2 * terms * equation.outvars[0].aval.size
    return total
