"""The engine's network: one compiled program, which evaluates roots, leaves and ownership.

B is the positions, and A the actions.
"""

import concurrent.futures
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.engine import compiling
from zero.go import symmetry
from zero.go.position import Position
from zero.go.symmetry import SYMMETRIES
from zero.nets.prediction import Prediction, for_search
from zero.runtime import devices, process
from zero.runtime.trees import take
from zero.search.config import DEEP_SEARCH
from zero.search.evaluation import Evaluation, Evaluator, split_outputs

# Takes B positions and the symmetry to see each under. It is a pytree that holds the weights.
Predictor = Callable[[Position, Array], Prediction]
Batch = tuple[Position, int]  # B positions, and how many of the first of them matter

_HASHED = -1  # In the place of a symmetry: choose one from the position and the seed.
_threads = concurrent.futures.ThreadPoolExecutor(process.cores())


class EngineEvaluator(Protocol):
    """Gives the tree's programs an `Evaluator` for each batch, as a pytree that they can take."""

    def for_batches(self, batches: Sequence[Batch], symmetry_seed: np.uint32) -> list[Evaluator]:
        """An evaluator of each batch's positions."""

    def prepare(self, positions: Position) -> Evaluator:
        """Starts any compiling of its own, and returns the shapes of one such evaluator."""

    def ownership(self, position: Position) -> np.ndarray | None:
        """The predicted owner of each point, 1 for the side to move: float32[size, size]."""


class NetworkEvaluator:
    """Runs the network outside the tree's programs, and hands them only its results."""

    def __init__(self, predict: Predictor, trees: int = 1) -> None:
        """`trees` are searched together."""
        self._predict = predict
        # A CPU gains nothing from a larger batch. Small ones waste less on a young tree, and each
        # of them can have a core.
        self._batch = SYMMETRIES if devices.platform() == "cpu" else trees * DEEP_SEARCH.leaves
        self._programs: dict[int, compiling.Program] = {}  # by board size

    def prepare(self, positions: Position) -> Evaluator:
        results, _ = self._program(positions).outputs
        return jax.tree_util.Partial(_given, _with_batch(results, positions.moves.shape[0]))

    def for_batches(self, batches: Sequence[Batch], symmetry_seed: np.uint32) -> list[Evaluator]:
        wanted = [jax.tree.map(lambda x, n=n: np.asarray(x)[:n], batch) for batch, n in batches]
        positions = jax.tree.map(lambda *parts: np.concatenate(parts), *wanted)
        count, symmetries = len(positions.moves), np.full(self._batch, _HASHED)

        def evaluate(start: int) -> tuple[np.ndarray, ...]:
            part = np.minimum(start + np.arange(self._batch), count - 1)
            results, _ = self._run(take(positions, part), symmetries, symmetry_seed)
            return jax.tree.map(np.asarray, results)

        others = _threads.map(evaluate, range(self._batch, count, self._batch))
        results = jax.tree.map(lambda *parts: np.concatenate(parts), evaluate(0), *others)
        ends = np.cumsum([n for _, n in batches])
        rows = (
            np.minimum(end - n + np.arange(len(batch.moves)), end - 1)
            for (batch, n), end in zip(batches, ends, strict=True)
        )
        return [jax.tree_util.Partial(_given, take(results, each)) for each in rows]

    def ownership(self, position: Position) -> np.ndarray | None:
        """The mean over the eight symmetries."""
        copies = jax.tree.map(lambda array: np.stack([array] * self._batch), position)
        _, owners = self._run(copies, np.arange(self._batch) % SYMMETRIES, np.uint32(0))
        return None if owners is None else np.asarray(owners).mean(axis=0)

    def _run(self, positions: Position, symmetries: np.ndarray, symmetry_seed: np.uint32) -> Any:
        arguments = self._predict, positions, symmetries.astype(np.int32), symmetry_seed
        return self._program(positions)(*arguments)

    def _program(self, positions: Position) -> compiling.Program:
        if positions.size not in self._programs:
            batch, symmetries = _with_batch(positions, self._batch), np.zeros(self._batch, np.int32)
            self._programs[positions.size] = compiling.program(
                _network, self._predict, batch, symmetries, np.uint32(0)
            )
        return self._programs[positions.size]


def _network(
    predict: Predictor, positions: Position, symmetries: Array, symmetry_seed: Array
) -> tuple[Evaluation, Array | None]:
    """What the search reads, and any ownership, [B, size, size]."""
    hashed = symmetry.hashed(positions, symmetry_seed)
    prediction = predict(positions, jnp.where(symmetries == _HASHED, hashed, symmetries))
    return split_outputs(for_search(prediction))


def _given(results: tuple[Array, ...], positions: Position) -> tuple[Array, ...]:
    return results


def _with_batch(arrays: Any, batch: int) -> Any:
    """The shapes that these arrays would have with `batch` rows."""
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct((batch, *x.shape[1:]), x.dtype), arrays)
