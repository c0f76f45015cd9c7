"""With a made-up network, for which the side that holds the centre wins."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.boards import stack
from zero.engine.evaluator import NetworkEvaluator
from zero.engine.restrictions import Restrictions
from zero.engine.session import Session
from zero.go import BLACK, WHITE, bitboard
from zero.go.line import Line
from zero.go.position import mover_sign
from zero.nets.prediction import Prediction

SIZE, CENTRE, NODES = 5, 12, 256


def predict(positions, symmetries):
    black, white = bitboard.unpack(positions.boards[:, 0])[:, :, 2, 2].T
    lead = (1.0 * black - white) * mover_sign(positions)
    return Prediction(jnp.zeros((len(lead), SIZE**2 + 1)), jnp.arctanh(lead / 2), score=3 * lead)


def session_of(network):
    return Session(NetworkEvaluator(jax.tree_util.Partial(network)), NODES)


def position(*actions):
    line = Line.empty(SIZE)
    for action in actions:
        line = line.play(line.to_play, action)
    return line.position(line.to_play, komi=0.5)


@pytest.fixture
def session():
    session = session_of(predict)
    session.start(position(), symmetry_seed=0)
    return session


@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_candidates_are_judged_for_the_mover(session, colour):
    session.start(Line.empty(SIZE).position(colour, komi=0.5), symmetry_seed=0)
    session.search(200, math.inf)
    best, *others = session.candidates()
    assert (best.action, best.line[0]) == (CENTRE, CENTRE)
    # A few lines end in a pass, and are scored exactly.
    assert (best.win_rate, best.lead, best.prior) == pytest.approx((0.75, 3, 1 / 26), rel=0.1)
    assert best.visits + sum(other.visits for other in others) == 200


def test_the_subtree_of_a_played_move_is_kept_and_a_strangers_is_not(session):
    session.search(200, math.inf)
    below = session.visits[CENTRE]
    session.start(position(CENTRE), symmetry_seed=0)
    assert below - 16 <= session.visits.sum() < below
    session.start(position(0, 1, 2), symmetry_seed=0)
    assert session.visits.sum() == 0


def test_a_session_that_forgets_searches_as_a_new_one_does(session):
    session.search(100, math.inf)
    first = session.candidates()
    session.forget()
    session.start(position(), symmetry_seed=0)
    assert session.visits.sum() == 0
    session.search(100, math.inf)
    assert session.candidates() == first


@pytest.mark.parametrize("count", [1, 8, 11, 16])
def test_the_network_gives_each_leaf_its_own_result(count):
    positions = stack([position(*[CENTRE, 0][:: 1 if n % 3 else -1]) for n in range(16)])
    batches = [(positions, 2), (positions, count)]
    evaluators = NetworkEvaluator(jax.tree_util.Partial(predict)).for_batches(batches, np.uint32(0))
    for evaluate, (_, wanted) in zip(evaluators, batches, strict=True):
        _, values, leads = evaluate(positions)
        assert len(values) == 16
        assert leads[:wanted].tolist() == [3 if n % 3 else -3 for n in range(wanted)]


def test_a_search_goes_on_beyond_its_nodes(session):
    session.search(8 * NODES, math.inf)
    assert session.visits.sum() == 8 * NODES
    assert session.candidates()[0].action == CENTRE


def test_a_deadline_that_has_passed_still_gives_a_move(session):
    session.search(math.inf, deadline=0)
    assert session.candidates()[0].visits == session.visits.sum() == 1


def test_only_allowed_moves_are_searched(session):
    session.search(50, math.inf)
    session.start(position(), 0, Restrictions.none(SIZE).allowing(BLACK, [0, 1], depth=1))
    session.search(50, math.inf)
    assert {each.action for each in session.candidates()} == {0, 1}
    assert not session.visits[2:].any()


def sure_winner(positions, symmetries):
    """Black wins anyway, but by 12 points with the centre and else by 2."""
    has_centre = bitboard.unpack(positions.boards[:, 0])[:, 0, 2, 2]
    sign = mover_sign(positions)
    logits = jnp.zeros((len(sign), SIZE**2 + 1)).at[:, -1].set(-30)
    return Prediction(logits, jnp.arctanh(0.8) * sign, score=(2 + 10 * has_centre) * sign)


@pytest.mark.parametrize(("colour", "win_rate"), [(BLACK, 0.9), (WHITE, 0.1)])
def test_points_choose_between_equal_moves_but_stay_out_of_the_win_rate(colour, win_rate):
    session = session_of(sure_winner)
    session.start(Line.empty(SIZE).position(colour, komi=0.5), symmetry_seed=0)
    session.search(200, math.inf)
    if colour == BLACK:
        assert session.candidates()[0].action == CENTRE
    rates = [each.win_rate for each in session.candidates() if each.visits]
    assert rates == pytest.approx([win_rate] * len(rates), abs=0.01)


def test_a_pass_that_ends_the_game_shows_the_count(session):
    line = Line.empty(SIZE).play(BLACK, 0).play(WHITE, 1).play(BLACK, 2).play(WHITE, SIZE**2)
    only_pass = Restrictions.none(SIZE).allowing(BLACK, [SIZE**2], depth=1)
    session.start(line.position(BLACK, komi=20.5, pass_ends_game=True), 0, only_pass)
    session.search(4, math.inf)
    (passing,) = session.candidates()
    assert (passing.value, passing.lead, passing.lead_spread) == pytest.approx((-1, -19.5, 0))
