"""The fit against ratings that are known. `pytest -s` shows the coverage."""

import numpy as np
import pytest
from scipy import stats

from zero.arena import elo
from zero.arena.elo import Pairing
from zero.arena.rating import pair_off
from zero.runtime.intervals import score_interval


def simulate(truth, games, chance, drawing=0.0):
    """Even players draw a share `drawing` of their games, and uneven ones fewer."""

    def play(first, second):
        score = 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
        draw = drawing * 4 * score * (1 - score)
        counts = chance.multinomial(games, [score - draw / 2, 1 - score - draw / 2, draw])
        return Pairing(first, second, *counts)

    return pair_off(len(truth), play)


def test_with_one_opponent_each_only_neighbours_meet():
    pairings = pair_off(4, lambda one, other: Pairing(one, other, 1, 1, 0), least_opponents=1)
    assert [pairing[:2] for pairing in pairings] == [(0, 1), (1, 2), (2, 3)]


def test_two_players_by_hand():
    """With the prior's draw, 7 wins, 1 loss and 1 draw are 8 points to 2."""
    ratings, _ = elo.fit(2, [Pairing(0, 1, 7, 1, 1)], anchor=1)
    assert ratings == pytest.approx([400 * np.log10(4), 0], abs=0.1)


def test_many_games_recover_the_ratings_from_any_anchor():
    truth = np.array([0, 150, -300, 700, 420, 1000, 980, 1400, 1800])
    pairings = simulate(truth, 200_000, np.random.default_rng(0), drawing=0.2)
    for anchor in (0, 5):
        ratings, margins = elo.fit(len(truth), pairings, anchor)
        assert ratings == pytest.approx(truth - truth[anchor], abs=6)
        assert margins[anchor] == 0 < np.delete(margins, anchor).min()


@pytest.mark.parametrize(
    ("players", "spread", "games", "drawing"),
    [(2, 300, 20, 0), (5, 600, 20, 0), (5, 300, 40, 0.4), (12, 2000, 20, 0)],
)
def test_intervals_cover_as_often_as_they_claim(players, spread, games, drawing):
    chance, covered = np.random.default_rng(0), []
    for _ in range(1600 // players // (1 + players // 10)):
        truth = chance.uniform(0, spread, players)
        ratings, margins = elo.fit(players, simulate(truth, games, chance, drawing), anchor=0)
        covered.extend((abs(ratings - (truth - truth[0])) <= margins)[1:])
    print(f"{players} players: {np.mean(covered):.1%} of {len(covered)} intervals cover")
    assert 0.92 < np.mean(covered) < 0.98


def test_a_ladder_of_clean_sweeps_stays_finite_and_in_order():
    ratings, margins = elo.fit(40, [Pairing(n + 1, n, 1000, 0, 0) for n in range(39)], anchor=0)
    assert np.diff(ratings) == pytest.approx(400 * np.log10(2001), abs=1)
    assert np.isfinite(margins).all()


def test_nothing_but_draws_leaves_some_doubt():
    ratings, margins = elo.fit(2, [Pairing(0, 1, 0, 0, 20)], anchor=0)
    assert ratings[1] == 0 < margins[1]


def test_pairings_grow_in_proportion_to_the_players():
    chance = np.random.default_rng(0)
    pairs = [frozenset(each[:2]) for each in simulate(chance.uniform(0, 3000, 50), 20, chance)]
    assert len(set(pairs)) == len(pairs) < 4 * 50
    assert min(sum(player in pair for pair in pairs) for player in range(50)) == 6
    assert len(simulate(np.zeros(7), 20, chance)) == 7 * 6 / 2


@pytest.mark.parametrize(("wins", "games"), [(0, 1), (24, 40), (90, 100), (100, 100)])
def test_the_score_interval_is_wilsons(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert score_interval(wins / games, games) == pytest.approx(expected)
