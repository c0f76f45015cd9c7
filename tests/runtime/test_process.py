import jax
import pytest

from zero.runtime import process


@pytest.mark.parametrize(
    ("cores", "games", "batch", "chosen", "expected"),
    [
        (2, 128, 256, -1, 2),
        (3, 128, 256, -1, 2),
        (64, 128, 256, -1, 4),
        (6, 192, 96, -1, 6),
        (8, 128, 255, -1, 1),
        (8, 16, 32, -1, 1),
        (8, 128, 256, 1, 1),
    ],
)
def test_cores_become_devices_that_divide_the_work(
    monkeypatch, cores, games, batch, chosen, expected
):
    class Config:
        values = jax.config.values | {"jax_num_cpu_devices": chosen}
        update = values.__setitem__

    with monkeypatch.context() as patch:
        patch.setattr(process, "cores", lambda: cores)
        patch.setattr(jax, "config", Config)
        process.make_cores_devices(games, batch)
    assert Config.values["jax_num_cpu_devices"] == expected
