import threading

import pytest

from zero.runtime.background import Background


def test_an_error_waits_to_be_asked_for_and_finish_waits_for_every_job():
    background, gate, done = Background(before_each=lambda: None), threading.Event(), []
    background.start(lambda: (gate.wait(), 1 / 0))
    background.start(lambda: (gate.wait(), done.append(True)))
    background.check()
    gate.set()
    with pytest.raises(ZeroDivisionError):
        background.finish()
    assert done
