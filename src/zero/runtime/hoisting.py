"""Moves work on a network's weights out of the loop that calls the network.

XLA's CPU compiler leaves such work in the loop, where it is repeated at every turn.
"""

from collections.abc import Callable
from typing import TypeVar

import jax
from jax.extend import core

Argument = TypeVar("Argument")
Result = TypeVar("Result")


def hoisted(
    function: Callable[[Argument], Result], example: Argument
) -> Callable[[Argument], Result]:
    """Returns `function` for arguments shaped like `example`. Call this before the loop.

    Where `function` calls a jitted function on nothing but arrays that it closes over, that call
    is made now, once. Calls inside another jitted function or a loop stay where they are.
    """
    traced, shapes = jax.make_jaxpr(function, return_shape=True)(example)
    known = dict(zip(traced.jaxpr.constvars, traced.consts, strict=True))
    remaining = []
    for step in traced.jaxpr.eqns:
        is_known = [isinstance(each, core.Var) and each in known for each in step.invars]
        if step.primitive is core.primitives.jit_p and is_known and all(is_known):
            outputs = step.primitive.bind(*(known[each] for each in step.invars), **step.params)
            known.update(zip(step.outvars, outputs, strict=True))
        else:
            remaining.append(step)
    rest = traced.jaxpr.replace(constvars=list(known), eqns=remaining)
    run = core.jaxpr_as_fun(core.ClosedJaxpr(rest, list(known.values())))
    structure = jax.tree.structure(shapes)
    return lambda argument: jax.tree.unflatten(structure, run(*jax.tree.leaves(argument)))
