import jax
import numpy as np

from zero.runtime.packing import pack


def test_fields_of_any_width_come_back_exactly():
    chance = np.random.default_rng(0)
    items = {
        "flag": chance.random((2, 3)) < 0.5,
        "half": chance.normal(size=(2, 3, 5)).astype(np.float16),
        "real": np.float32([[np.inf, -0.0, 1e-40], [np.nan, 1, -1]]),
        "short": chance.integers(-300, 300, (2, 3), np.int16),
        "word": chance.integers(0, 2**32, (2, 3, 2, 2), np.uint32),
    }
    packed = jax.jit(lambda items: pack(items, axes=2, multiple=4))(items)
    assert packed.words.shape == (2, 3, 12)  # 1 + 3 + 1 + 1 + 4 words, and 2 of padding
    back = jax.jit(lambda packed: packed.replace(words=packed.words[1]).unpack())(packed)
    for name, field in items.items():
        assert (back[name].dtype, back[name].shape) == (field.dtype, field[1].shape)
        assert np.asarray(back[name]).tobytes() == field[1].tobytes()
