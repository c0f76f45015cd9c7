"""What an engine compiles, and when."""

import jax
import pytest

import zero
from tests.boards import FINISHED, line_of
from zero.engine.engine import Engine, EngineConfig
from zero.engine.evaluator import NetworkEvaluator
from zero.engine.review import assessor, review
from zero.engine.session import Session
from zero.go import BLACK, WHITE
from zero.go.line import Line


@pytest.fixture
def compiled(caplog):
    """A function that lists what JAX has begun to compile since it was last called."""

    def since():
        found = [text for text in caplog.messages if text.startswith("Compiling")]
        caplog.clear()
        return found

    with jax.log_compiles():
        yield since


def test_the_network_is_compiled_once_and_a_review_compiles_nothing_more(compiled):
    model, traces = zero.load_model("default"), []

    def predict(variables, positions, symmetries):
        traces.append(len(symmetries))
        return model.network.predict_turned(variables, positions, symmetries)

    def new_engine():
        evaluator = NetworkEvaluator(jax.tree_util.Partial(predict, model.variables))
        return Engine(Session(evaluator), EngineConfig(simulations=200))

    engine, line = new_engine(), Line.empty(9)
    line = line.play(BLACK, engine.choose(line, BLACK, 7.5))
    assert sum("_network" in text for text in compiled()) == 1

    line = line.play(WHITE, engine.choose(line, WHITE, 7.5))
    assert engine.session.ownership(line.position(BLACK, 7.5)).shape == (9, 9)
    assert len(list(review(line, 7.5, assessor(new_engine(), simulations=20)))) == 2
    assert (len(traces), compiled()) == (1, [])


def test_nothing_compiles_once_an_engine_is_ready_for_a_clock(compiled):
    model, finished = zero.load_model("default"), line_of(FINISHED)
    session = Session(NetworkEvaluator(model.network.predictor(model.variables)))
    engine = Engine(session, EngineConfig(simulations=48))
    engine.prepare_for_clock(9)
    engine._count_seconds[9].result()
    compiled()
    assert engine.choose(finished.play(WHITE, 81), BLACK, 7.5) == 81
    engine.choose(Line.empty(9), BLACK, 7.5)
    assert compiled() == []
