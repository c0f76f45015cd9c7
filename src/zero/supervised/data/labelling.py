"""Labels a data set's positions with what a teacher predicts of them, with no search."""

import concurrent.futures
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.errors import ZeroError
from zero.go import position as rules
from zero.go.position import Position
from zero.nets.model import TEACHER, Model
from zero.nets.prediction import Prediction
from zero.runtime import devices, process, progress
from zero.supervised.data import sampling, stored
from zero.supervised.data.game import label_type
from zero.supervised.data.stored import Split, Summary

_EACH = 16  # positions from one replay of a game
_REPLAYED_AT_ONCE = 32  # games


class Teacher(NamedTuple):
    model: Model
    positions: int | None  # the most to label on each board size

    def check(self) -> None:
        if not self.model.network.has_policy:
            raise ZeroError("a teacher needs a policy, and this network has only a value")
        if self.positions is not None and self.positions < 1:
            raise ZeroError(f"positions must be at least 1, not {self.positions}")


def label(folder: Path, teacher: Teacher) -> Summary:
    """Adds labels to a data set that has just been written."""
    summary = stored.read_summary(folder)
    for size in summary.sizes:
        teacher.model.require_size(size)
    for size, counts in summary.sizes.items():
        games = Split(folder, size, held_out=None)
        counts.labels = stored.write_labels(folder, size, _labels_by_game(games, teacher))
        summary.teacher_teraflops += counts.labels * teacher.model.flops(size) / 1e12
    summary.teacher = [*teacher.model.learned_from, TEACHER]
    summary.teacher_digest = teacher.model.digest()
    stored.write_summary(folder, summary)
    return summary


def _labels_by_game(split: Split, teacher: Teacher) -> Iterator[np.ndarray]:
    """Every game's labels in turn, in the order of its moves."""
    games, moves, is_real = sampling.cover(split.lengths, _EACH)
    if teacher.positions is not None:
        order = np.random.default_rng(0).permutation(len(games))
        is_real[order] &= np.cumsum(is_real[order]).reshape(-1, _EACH) <= teacher.positions
        games, moves, is_real = (each[is_real.any(axis=1)] for each in (games, moves, is_real))
    rows = _label_rows(split, teacher.model, games, moves, is_real)
    with progress.counter(f"{split.size}x{split.size} labels", int(is_real.sum())) as count:
        for its_rows in np.bincount(games, minlength=len(split)):
            nothing = np.empty(0, label_type(split.size))
            labels = np.concatenate([nothing, *itertools.islice(rows, its_rows)])
            for _ in labels:
                count()
            yield labels[np.argsort(labels["move"])]


def _label_rows(
    split: Split, model: Model, games: np.ndarray, moves: np.ndarray, is_real: np.ndarray
) -> Iterator[np.ndarray]:
    """The labels of each row of `sampling.cover`."""
    # A CPU is fastest with a small batch on each core.
    batch = 64 if devices.platform() == "cpu" else _REPLAYED_AT_ONCE * _EACH

    def predict(positions: Position) -> dict[str, np.ndarray]:
        seen = model.predict_at(positions)
        return jax.device_get(_as_labels(seen, positions, model.has_value))

    with concurrent.futures.ThreadPoolExecutor(process.cores()) as threads:
        for first in range(0, len(games), _REPLAYED_AT_ONCE):
            rows = np.minimum(first + np.arange(_REPLAYED_AT_ONCE), len(games) - 1)
            sample = sampling.gather(split, games[rows], moves[rows].astype(np.int32))
            positions = jax.device_get(sampling.replay(sample)[0])
            batches = [
                jax.tree.map(lambda field, at=at: field[at : at + batch], positions)
                for at in range(0, len(positions.moves), batch)
            ]
            # The first call compiles, and two threads would both do that.
            found = [predict(batches.pop(0))] if first == 0 else []
            found += threads.map(predict, batches)
            labels = np.empty(len(positions.moves), label_type(split.size))
            labels["move"] = moves[rows].ravel()
            for name in found[0]:
                labels[name] = np.concatenate([part[name] for part in found])
            for row, some in zip(range(first, len(games)), labels.reshape(-1, _EACH), strict=False):
                yield some[is_real[row]]


@jax.jit
def _as_labels(seen: Prediction, positions: Position, has_value: Array) -> dict[str, Array]:
    unknown = jnp.full_like(seen.value, jnp.nan)
    logits = unknown[:, None, None] if seen.ownership_logits is None else seen.ownership_logits
    legal = jax.vmap(rules.legal_actions)(positions)
    return {
        "policy": jax.nn.softmax(seen.policy_logits, where=legal),
        "value": jnp.where(has_value, seen.value, unknown),
        "score": unknown if seen.score is None else seen.score,
        "ownership": jnp.tanh(logits),
    }
