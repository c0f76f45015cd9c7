import types

import numpy as np
import pytest

from zero.errors import ZeroError
from zero.runtime.checkpoints import Checkpoints


def test_a_full_disk_is_named_and_costs_no_checkpoint(tmp_path, monkeypatch):
    checkpoints = Checkpoints(tmp_path)
    for iteration in (1, 2):
        checkpoints.save(iteration, {"weights": np.full(3, iteration), "count": 2**40})
    monkeypatch.setattr("shutil.disk_usage", lambda path: types.SimpleNamespace(free=4096))
    with pytest.raises(ZeroError, match="No space left"):
        checkpoints.save(3, {"weights": np.zeros(3), "count": 0})
    assert Checkpoints(tmp_path).iterations() == [1, 2]
    restored = checkpoints.restore(1)
    np.testing.assert_equal(restored, {"weights": [1, 1, 1], "count": 2**40})
