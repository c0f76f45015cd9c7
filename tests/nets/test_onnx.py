import json

import jax
import numpy as np
import onnxruntime
import pytest

import zero
from tests.boards import pick, random_games, stack
from tests.runs import finish, start


@pytest.mark.slow
@pytest.mark.parametrize("size", [9, 19])
def test_onnx_runtime_gives_the_shipped_models_outputs(size, tmp_path):
    # In a process of its own, because the converter patches JAX while it works.
    finish(
        start("export", "default", "--format=onnx", f"--size={size}", f"--out={tmp_path}/m.onnx")
    )
    session, model = onnxruntime.InferenceSession(tmp_path / "m.onnx"), zero.load_model("default")
    positions = stack([turn["position"] for turn in random_games(size, 1)[0][:200:8]])
    planes, komi = jax.jit(model.network.inputs)(positions)
    # One at a time, since a large batch takes Winograd's convolution, which rounds more.
    each = [model.predict_at(pick(positions, slice(at, at + 1))) for at in range(len(komi))]
    seen = jax.tree.map(lambda *rows: np.concatenate(rows), *each)
    expected = {
        "policy_logits": seen.policy_logits,
        "value": seen.value,
        "ownership": np.tanh(seen.ownership_logits),
        "score": seen.score,
    }
    found = session.run(list(expected), {"planes": np.array(planes), "globals": np.array(komi)})
    for ours, (name, theirs) in zip(found, expected.items(), strict=True):
        print(size, name, np.abs(ours - theirs).max())
        # The score adds up every point's rounding error, and can be a hundred points.
        rtol = 1e-5 if name == "score" else 0
        np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=1e-4, err_msg=name)
    assert json.loads(session.get_modelmeta().custom_metadata_map["zero"])["board"] == size
