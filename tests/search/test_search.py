"""Searches with no network: an evaluator that knows nothing, or one that misleads."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests import reference
from tests.boards import SEND_TWO_RETURN_ONE, action, pick, play, random_games, set_up, stack
from zero.go import BLACK, WHITE, bitboard
from zero.go import position as rules
from zero.search.config import SearchConfig
from zero.search.driver import search
from zero.search.evaluation import ILLEGAL, judge
from zero.search.selection import dirichlet_noise
from zero.search.stock import grow_trees

both_searches = pytest.mark.parametrize("algorithm", ["gumbel", "puct"])
KEY = jax.random.key(0)
run = jax.jit(search, static_argnums=(0, 3))


def ignorant(positions):
    return jnp.zeros((len(positions.moves), positions.size**2 + 1)), jnp.zeros(len(positions.moves))


def thorough(algorithm):
    return SearchConfig(algorithm=algorithm, simulations=400, root_moves=16, pass_lookahead=False)


def minimax(plain, komi, depth):
    """The mover's result with best play, counting a game that isn't over by then as even."""
    if plain.is_over():
        return np.sign(plain.score(komi)) * plain.colour
    return max(move_values(plain, komi, depth).values()) if depth else 0


def move_values(plain, komi, depth):
    moves = np.flatnonzero(plain.legal()).tolist()
    return {move: -minimax(plain.play(move), komi, depth - 1) for move in moves}


@functools.cache
def forced_wins():
    """3x3 positions three moves before the limit, where one move wins and all others lose."""
    puzzles = {BLACK: [], WHITE: []}
    for turns in random_games(3, 60):
        for turn in turns[4:-1]:
            position = turn["position"].replace(
                moves=np.int32(15), passes=np.int32(0), komi=np.float32(0.5), ko=np.zeros(3, "u4")
            )
            colour = int(position.to_play)
            plain = reference.Game((tuple(turn["board"].astype(int)),), 1 - 2 * colour, moves=15)
            values = move_values(plain, 0.5, depth=3)
            winning = [move for move, value in values.items() if value > 0]
            if len(winning) == 1 and len(values) >= 4:
                puzzles[colour].append((position, winning[0]))
    return puzzles[BLACK][:8] + puzzles[WHITE][:8]


@both_searches
@pytest.mark.parametrize("tree", [{}, {"leaves": 4}, {"backend": "mctx"}], ids=str)
def test_finds_forced_wins_for_either_colour(algorithm, tree):
    positions, winning = stack(forced_wins())
    assert positions.to_play.tolist() == [BLACK] * 8 + [WHITE] * 8
    found = run(ignorant, positions, KEY, thorough(algorithm).replace(**tree), False)
    np.testing.assert_array_equal(found.action, winning)
    np.testing.assert_array_equal(found.policy.argmax(axis=1), winning)
    assert (found.value > 0.3).all()


@functools.cache
def after_a_pass(algorithm):
    """Black leads by 1 on the board. Each colour is to move after a pass, at three komis."""
    positions = []
    for passer in (WHITE, BLACK):
        for komi in (0.5, 1.0, 1.5):
            game, state = set_up("X . O\nX X O\n. . .", passer, komi)
            positions.append(play(game, state, "pass").position)
    positions = stack(positions)
    output = jax.jit(grow_trees, static_argnums=(0, 3))(
        ignorant, positions, KEY, thorough(algorithm), np.zeros(6, bool)
    )
    return np.asarray(output.action), np.asarray(output.search_tree.summary().qvalues[:, -1])


@both_searches
def test_passes_to_win(algorithm):
    actions, _ = after_a_pass(algorithm)
    assert actions[0] == actions[5] == 9


@both_searches
def test_does_not_pass_when_that_loses(algorithm):
    actions, _ = after_a_pass(algorithm)
    assert 9 not in (actions[2], actions[3])


@both_searches
def test_a_finished_game_has_its_exact_value(algorithm):
    _, pass_values = after_a_pass(algorithm)
    assert pass_values.tolist() == [1, 0, -1, -1, 0, 1]


@both_searches
def test_two_simulations_see_who_wins_if_both_sides_pass(algorithm):
    def stubborn(positions):
        # Sure that it should pass first, and that it should never answer a pass with one.
        logits, values = ignorant(positions)
        return logits.at[:, -1].set(jnp.where(positions.passes > 0, -50, 0.1)), values

    game, white_behind = set_up("X . O\nX X O\n. . .", WHITE, komi=0.5)
    _, black_behind = set_up("X . O\nX X O\n. . .", BLACK, komi=1.5)
    states = [white_behind, black_behind]
    states += [play(game, state, "pass") for state in states]
    config = SearchConfig(algorithm=algorithm, simulations=2)
    found = run(stubborn, stack(states).position, KEY, config, False)
    assert found.visits[:, 9].tolist() == [1, 1, 2, 2]
    assert (found.action == 9).tolist() == [False, False, True, True]


@pytest.mark.parametrize("tree", [{}, {"leaves": 2}, {"backend": "mctx"}], ids=str)
def test_points_choose_among_sure_wins_and_stay_out_of_the_value(tree):
    def counting(positions):
        """White has won, and leads by its stones less Black's."""
        black, white = bitboard.count(positions.boards[:, 0]).T
        sign = rules.mover_sign(positions)
        logits = ignorant(positions)[0].at[:, action("A1", 3)].set(2)
        return logits, -0.9 * sign, (black - white - 5) * sign

    roots = stack([set_up("X O .\n. . .\n. . .", WHITE)[1].position])
    config = SearchConfig(simulations=8, pass_lookahead=False, score_weight=0, **tree)
    assert run(counting, roots, KEY, config, False).action == action("A1", 3)
    found = run(counting, roots, KEY, config.replace(score_weight=0.15), False)
    assert run(counting, roots, KEY, config.replace(score_weight=0.6), False).action == 3
    assert found.network_value == pytest.approx(0.9)
    assert 0.9 <= found.value <= 1


@pytest.mark.parametrize(("expected", "must_pass"), [(1.0, True), (6.0, False)])
def test_a_winner_answers_a_pass_with_one_unless_it_expects_more(expected, must_pass):
    game, state = set_up("X . O\nX X O\n. . .", WHITE, komi=0.5)
    positions = stack([play(game, state, "pass").position])
    config = SearchConfig(score_weight=0.3)
    seen = judge(lambda given: (*ignorant(given), jnp.full(1, expected)), config, positions)
    assert (seen.logits[0, :9] == ILLEGAL).all() == must_pass
    assert seen.value == pytest.approx(1 + 0.1 * (0.5 if must_pass else expected))


@both_searches
def test_never_visits_an_illegal_move(algorithm):
    def tempting(positions):
        # Every legal move looks lost, and nearly all the prior is on the illegal ones.
        legal = jax.vmap(rules.legal_actions)(positions)
        return jnp.where(legal, 0.0, 200.0), jnp.ones(len(legal))

    game, state = set_up(SEND_TWO_RETURN_ONE)
    roots = [play(game, state, "A5 C5").position]
    roots += [turns[-4]["position"] for turns in random_games(5, 20)]
    config = SearchConfig(algorithm=algorithm, simulations=60, root_moves=26)
    output = jax.jit(grow_trees, static_argnums=(0, 3))(
        tempting, stack(roots), KEY, config, np.ones(len(roots), bool)
    )
    trees = jax.device_get(output.search_tree)
    assert trees.children_visits[0, 0, action("B5", 5)] == 0  # Only superko forbids this one.
    assert output.action_weights[0, action("B5", 5)] == 0
    stones = np.asarray(bitboard.unpack(trees.embeddings.boards[:, :, :2])).astype(int)
    boards = (stones[:, :, :, 0] - stones[:, :, :, 1]).reshape(len(roots), 61, 2, 25)
    for root, node, move in np.argwhere(trees.children_visits):
        now, before = map(tuple, boards[root, node])
        colour = 1 - 2 * trees.embeddings.to_play[root, node]
        assert move == 25 or reference.place(now, move, colour) not in (None, before)
    assert trees.children_visits[:, 0].sum(axis=1).tolist() == [60] * len(roots)


def test_gumbel_policy_by_hand():
    # Passing wins (q = 1) and is visited once, as is each of the four other moves (q = 0).
    game, state = set_up("X . O\nX X O\n. . .", WHITE, komi=0.5)
    config = SearchConfig(simulations=5, root_moves=5, value_scale=0.02, pass_lookahead=False)
    found = run(ignorant, stack([play(game, state, "pass").position]), KEY, config, False)
    boost = np.exp((50 + 1) * 0.02)
    expected = np.array([0, 1, 0, 0, 0, 0, 1, 1, 1, boost]) / (4 + boost)
    np.testing.assert_allclose(found.policy[0], expected, rtol=1e-5)
    np.testing.assert_allclose(found.value[0], expected[-1], rtol=1e-5)


def test_puct_follows_the_prior_when_values_are_equal():
    prior = jnp.array([0.5, 0.3, 0.2, 0, 0, 0, 0, 0, 0, 0])

    def evaluate(positions):
        logits, values = ignorant(positions)
        later = logits.at[:, -1].set(-100)
        return jnp.where(positions.moves[:, None] == 0, jnp.log(prior + 1e-12), later), values

    config = SearchConfig(algorithm="puct", simulations=20, unvisited_penalty=0)
    found = run(evaluate, stack([set_up(". . .\n" * 3)[1].position]), KEY, config, False)
    assert found.visits[0, :3].tolist() == [10, 6, 4]


def test_noise_is_dirichlet_over_the_legal_moves_only():
    legal = np.tile(np.arange(16) % 3 != 1, (8_000, 1))  # 11 moves
    noise = np.asarray(dirichlet_noise(KEY, legal, concentration=5.0))
    assert not noise[~legal].any()
    np.testing.assert_allclose(noise.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(noise[:, legal[0]].mean(axis=0), 1 / 11, rtol=0.05)
    np.testing.assert_allclose(noise[legal].var(), (1 / 11) * (10 / 11) / (5 + 1), rtol=0.03)


def test_only_opening_moves_are_sampled_and_only_when_exploring():
    config = SearchConfig(algorithm="puct", simulations=12, opening_moves=2, noise_fraction=0)
    start = set_up(". . .\n" * 3)[1].position
    moves, explore = np.repeat([1, 2, 1], 50), np.repeat([True, True, False], 50)
    positions = stack([start.replace(moves=np.int32(number)) for number in moves])
    found = jax.device_get(run(ignorant, positions, KEY, config, explore))
    chosen = found.visits[np.arange(150), found.action]
    assert chosen.min() > 0
    is_most_visited = chosen == found.visits.max(axis=1)
    assert not is_most_visited[:50].all()
    assert is_most_visited[50:].all()


@both_searches
def test_rows_of_a_batch_do_not_affect_each_other(algorithm):
    positions, _ = stack(forced_wins())
    others_changed = pick(positions, np.array([0] + [15] * 15))
    one, other = (
        dataclasses.asdict(pick(run(ignorant, batch, KEY, thorough(algorithm), False), 0))
        for batch in (positions, others_changed)
    )
    np.testing.assert_equal(jax.device_get(one), jax.device_get(other))
