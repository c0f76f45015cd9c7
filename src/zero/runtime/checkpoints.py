"""Orbax checkpoints of a pytree of host arrays, numbered by iteration."""

import contextlib
import logging
import os
import shutil
import zlib
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath

from zero.errors import ZeroError
from zero.runtime import files, hosts, paths, trees
from zero.runtime.paths import Path

KEPT = 2  # The older checkpoint is used if the newer one is damaged.


def _cause(error: Exception) -> str:
    """Extracts the cause from a TensorStore error, where it precedes pages of bracketed detail."""
    return str(error).split(" [")[0].rsplit(": ", 1)[-1].partition("\n")[0]


def _checksum(state: dict[str, Any]) -> int:
    """Orbax checks its indexes, but would hand back an array with a changed bit."""
    total = 0
    for path, leaf in jax.tree.leaves_with_path(state):
        values = np.asarray(leaf, None if np.ndim(leaf) else float)  # It may retype a scalar.
        total = zlib.crc32(jax.tree_util.keystr(path).encode() + values.tobytes(), total)
    return total


@contextlib.contextmanager
def _quiet_threads() -> Iterator[None]:
    """Each of Orbax's threads logs a traceback of the error that the call itself then raises."""

    def has_no_traceback(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logging.getLogger("absl").addFilter(has_no_traceback)
    try:
        yield
    finally:
        logging.getLogger("absl").removeFilter(has_no_traceback)


class Checkpoints:
    """A run's checkpoints. Orbax marks one as complete last, so a partial one is never listed.

    On a pod, each host uses Orbax without synchronising with the others. Only the leader may save.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        alone = ocp.options.MultiprocessingOptions(
            primary_host=hosts.index(), active_processes={hosts.index()}
        )
        options = ocp.CheckpointManagerOptions(
            max_to_keep=KEPT,
            step_format_fixed_length=6,
            cleanup_tmp_directories=hosts.is_leader(),
            enable_async_checkpointing=False,
            multiprocessing_options=alone,
        )
        absolute = directory if paths.in_bucket(directory) else directory.resolve()
        with paths.accessing("write", directory):
            self._manager = ocp.CheckpointManager(os.fspath(absolute), options=options)

    def iterations(self) -> list[int]:
        return sorted(self._manager.all_steps())

    def save(self, iteration: int, tree: Any) -> None:
        state = trees.to_dicts(tree)
        sealed = ocp.args.PyTreeSave(state | {"checksum": _checksum(state)})
        try:
            with _quiet_threads():
                self._manager.save(iteration, args=sealed, force=True)
        except Exception as error:  # Each library beneath Orbax has errors of its own.
            raise ZeroError(f"can't write to {self._directory}: {_cause(error)}") from error

    def restore(self, iteration: int) -> dict[str, Any]:
        """Reads a checkpoint as nested dicts."""
        try:
            with _quiet_threads():
                state = self._manager.restore(iteration, args=ocp.args.PyTreeRestore())
            if state.pop("checksum", None) not in (None, _checksum(state)):
                raise ValueError("it has changed since it was saved")
            return state
        except Exception as error:  # Orbax wraps a failed read in a bare Exception.
            raise ZeroError(
                f"can't read checkpoint {iteration} in {self._directory}: {_cause(error)}"
            ) from error

    def set_aside(self, iteration: int) -> None:
        """Renames an unreadable checkpoint, so that it is kept but no longer listed."""
        aside = self._directory / f"unreadable-{iteration:06}"
        with paths.accessing("write", aside):
            _move(self._directory / f"{iteration:06}", aside)
        self._manager.reload()

    def close(self) -> None:
        self._manager.close()


def _move(folder: Path, to: Path) -> None:
    if paths.in_bucket(folder):
        files.copy(folder, to)
        epath.Path(folder).rmtree()
    else:
        shutil.rmtree(to, ignore_errors=True)
        folder.rename(to)
