"""Pytrees: their rows, and the nested dicts that files hold them as."""

from typing import Any

import jax
from flax import serialization


def take(tree: Any, rows: Any) -> Any:
    """These rows of every leaf."""
    return jax.tree.map(lambda leaf: leaf[rows], tree)


def to_dicts(tree: Any) -> dict[str, Any]:
    """A field that is None is left out, so a file from before it was added still reads."""
    return _without_none(serialization.to_state_dict(tree))


def from_dicts(like: Any, stored: dict[str, Any]) -> Any:
    """A tree with the structure of `like`."""
    return serialization.from_state_dict(
        like, _with_none(serialization.to_state_dict(like), stored)
    )


def _without_none(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {name: _without_none(child) for name, child in node.items() if child is not None}


def _with_none(like: Any, node: Any) -> Any:
    if not (isinstance(like, dict) and isinstance(node, dict)):
        return node
    absent = {name: None for name, child in like.items() if child is None}
    return absent | {name: _with_none(like.get(name), child) for name, child in node.items()}
