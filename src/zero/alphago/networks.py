"""The 2016 AlphaGo's four architectures, each with its input and its heads."""

import functools
import os
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.alphago import chains
from zero.alphago.convolutional import LATER_MOVES, PolicyNet, ValueNet
from zero.alphago.patterns import PatternPolicy, pattern_planes
from zero.alphago.planes import input_planes
from zero.errors import ZeroError
from zero.go.position import Position
from zero.go.symmetry import transform_policy
from zero.nets.architectures import Builder, require_one_move
from zero.nets.config import NetworkConfig
from zero.nets.head import Example, Head
from zero.nets.model import Model, read_model
from zero.nets.network import Network
from zero.nets.prediction import Prediction


def _sensible_stones(position: Position) -> Array:
    """These networks can neither pass nor fill their own eye. bool[actions]."""
    return chains.sensible_actions(position).at[-1].set(False)


def _policy(config: NetworkConfig) -> Network:
    heads = (later_moves(config.moves_ahead - 1),) if config.moves_ahead > 1 else ()
    return _network(
        config,
        PolicyNet(config, None),
        encode=input_planes,
        heads=heads,
        takes_dtype=True,
        has_value=False,
    )


def _value(config: NetworkConfig) -> Network:
    require_one_move(config)
    return _network(
        config,
        ValueNet(config, None),
        encode=input_planes,
        takes_dtype=True,
        has_policy=False,
        starts_from=("2016-policy",),
    )


_ROLLOUT_PLANES = functools.partial(pattern_planes, for_tree=False)
_TREE_PLANES = functools.partial(pattern_planes, for_tree=True)


def _patterns(config: NetworkConfig) -> Network:
    require_one_move(config)
    for_tree = config.architecture == "2016-tree"
    encode = _TREE_PLANES if for_tree else _ROLLOUT_PLANES
    return _network(config, PatternPolicy(for_tree), encode=encode, has_value=False)


def _network(config: NetworkConfig, module: nn.Module, **traits: Any) -> Network:
    return Network(
        module, config=config, fits_any_board=False, taught_moves=_sensible_stones, **traits
    )


@functools.cache
def later_moves(count: int) -> Head:
    """DarkForest's prediction of the moves after the next one (Tian and Zhu 2016)."""

    def target(example: Example) -> Array:
        """One-hot, [count, actions]. A pass, or a move past the game's end, is all zeros."""
        assert example.later_actions is not None
        return jax.nn.one_hot(example.later_actions[:count], len(example.policy)).at[:, -1].set(0)

    def loss(prediction: Prediction, moves: Array) -> Array:
        return jnp.sum(optax.softmax_cross_entropy(prediction.extra[LATER_MOVES], moves), axis=1)

    symmetry = jax.vmap(transform_policy, (0, None))
    return Head(LATER_MOVES, target=target, symmetry=symmetry, loss=loss)


ARCHITECTURES: dict[str, Builder] = {
    "2016-policy": _policy,
    "2016-value": _value,
    "2016-rollout": _patterns,
    "2016-tree": _patterns,
}


def build(config: NetworkConfig) -> Network:
    if config.architecture not in ARCHITECTURES:
        raise ZeroError(f"{config.architecture} is not a network of the 2016 AlphaGo")
    return ARCHITECTURES[config.architecture](config)


def read_stage(path: str | os.PathLike[str]) -> Model:
    """The model that one stage of the pipeline trained."""
    return read_model(path, build)
