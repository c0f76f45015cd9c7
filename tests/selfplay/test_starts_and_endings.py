import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.boards import action, play, set_up, stack
from zero.go import BLACK, WHITE, Go, bitboard, scoring
from zero.go.position import mover_sign
from zero.selfplay import endings
from zero.selfplay.config import SelfPlayConfig
from zero.selfplay.games import PLAIN_GAMES
from zero.selfplay.starts import draw_starts

KEY = jax.random.key(0)
draw = jax.jit(draw_starts, static_argnums=(0, 1, 3))


def test_with_no_variation_every_game_starts_alike():
    expected = stack([Go(5, 3).init()] * 3)
    jax.tree.map(np.testing.assert_array_equal, draw(Go(5, 3), PLAIN_GAMES, KEY, 3), expected)


def test_komi_and_handicap_vary_as_asked():
    game = Go(9)
    states = draw(game, SelfPlayConfig(komi_spread=3, handicap_share=0.2), KEY, 4000)
    boards, komi = np.asarray(jax.vmap(game.board)(states)), np.asarray(states.position.komi)
    stones = boards.sum(axis=(1, 2))
    assert set(stones) == {0, 2, 3, 4}
    assert np.mean(stones > 0) == pytest.approx(0.2, abs=0.02)
    np.testing.assert_array_equal(states.position.to_play, np.where(stones > 0, WHITE, BLACK))
    assert np.flatnonzero(boards[stones == 2][0]).tolist() == [action("G7", 9), action("C3", 9)]
    assert set(komi % 1) == {0, 0.5}
    assert np.median(komi[stones == 0]) == 7.5
    assert np.abs(komi[stones == 0] - 7.5).mean() == pytest.approx(3, abs=0.2)
    assert komi[stones == 2].mean() == pytest.approx(31.5 / 2, abs=1.5)
    assert komi[stones > 0].min() <= 0.5


def verdicts(state, ownership, black_value, games=4, **changes):
    config = SelfPlayConfig(**{"played_out": 0.0, "settled": 0.8} | changes)
    positions = stack([state.position] * games)
    seen = jnp.full((games, 3, 3), ownership)
    verdict = endings.by_verdict(config, positions, seen, black_value * mover_sign(positions), KEY)
    return endings.by_the_rules(positions).or_else(verdict, where=True)


@pytest.mark.parametrize(
    ("to_play", "ownership", "black_value", "winner"),
    [
        (BLACK, 1.0, 0.95, 1),
        (WHITE, 1.0, -0.95, -1),
        (WHITE, -1.0, 0.95, 1),
        (BLACK, 1.0, 0.85, None),  # The search isn't sure.
        (BLACK, 1.0, -0.95, None),  # It disagrees with the count.
        (BLACK, 0.7, 0.95, None),  # Too much is unsettled.
    ],
)
def test_a_verdict_needs_the_search_and_a_settled_count(to_play, ownership, black_value, winner):
    state = Go(3, 0.5).init(to_play=to_play)
    is_last, area = verdicts(state, ownership, black_value, played_out=0.25)
    assert is_last.tolist() == [False, *[winner is not None] * 3]
    if winner:
        assert scoring.score(area, 0.5).tolist() == [9 * winner - 0.5] * 4


def test_a_verdicts_areas_have_the_networks_odds():
    _, area = verdicts(Go(3).init(), 0.6, 1.0, games=2000)
    assert np.mean(jax.vmap(scoring.ownership)(area)) == pytest.approx(0.6, abs=0.02)


def test_a_game_that_is_over_is_counted_whatever_the_network_thinks():
    game, state = set_up(". O .\n. O .\n. O .")
    is_last, area = verdicts(play(game, state, "pass pass"), 1.0, 1.0)
    assert is_last.all()
    assert bitboard.count(area).tolist() == [[0, 9]] * 4
