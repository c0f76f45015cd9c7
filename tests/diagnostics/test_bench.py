import gzip
import itertools
import json

import pytest

from tests.runs import TINY_FLAGS
from zero.cli.main import main
from zero.diagnostics import timing


@pytest.mark.slow
def test_each_rate_counts_its_own_work_and_a_trace_is_written(monkeypatch, tmp_path, capsys):
    # Every call takes two ticks of this clock: one to see that time is up, and one to stop.
    clock = type("Clock", (), {"perf_counter": itertools.count(step=0.5).__next__})
    monkeypatch.setattr(timing, "time", clock)
    assert main(["bench", *TINY_FLAGS, "--json", "--trace", str(tmp_path / "profile")]) == 0
    output, progress = capsys.readouterr()
    assert "Compiling 4 of 5: selfplay." in progress
    assert json.loads(output) == {
        "devices": "4 x cpu",
        "is_trained": False,
        "rules": 16 * 18,
        "network": 16 * 4,
        "search": 16 * 4,
        "selfplay": 16 * 4 * 8,
        "learner": 8 * 32,
    }
    (trace,) = tmp_path.glob("profile/**/perfetto_trace.json.gz")
    events = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    assert {"search", "learner"} <= {event.get("name") for event in events}
