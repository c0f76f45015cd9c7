"""Real rounds go through a small ring, and the plain rules say what it must hold."""

import collections
import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests import reference
from tests.boards import pick, stack
from zero import go
from zero.go import Go
from zero.go.position import legal_actions
from zero.search.config import SearchConfig
from zero.selfplay import summary
from zero.selfplay.actor import ReplaySource
from zero.selfplay.config import ReplayConfig, SelfPlayConfig
from zero.selfplay.games import new_games, play_round
from zero.selfplay.replay import Window

GAME, SLOTS, MOVES, ROUNDS, DECAY = Go(3, komi=1), 6, 5, 24, 0.8
WINDOW = Window(
    3,
    SelfPlayConfig(games=SLOTS, moves=MOVES),
    ReplayConfig(positions=SLOTS * 22, fraction=0.25, search_value_decay=DECAY),
)
Row = collections.namedtuple("Row", "plain move end later_value round_ended")


def evaluate(positions):
    return jnp.zeros((len(positions.moves), 10)), jnp.sin(positions.moves * 1.0) / 2


def value_of(plain):
    """What `evaluate` says, unless passing would win."""
    return 1 if plain.passes and plain.colour * plain.score(1) > 0 else np.sin(plain.moves) / 2


@functools.cache
def history():
    """For each round: the ring after it, its tally and its sample game. Then each slot's rows."""
    config = SearchConfig(simulations=2, score_weight=0)
    play = jax.jit(functools.partial(play_round, GAME, evaluate, config))

    @jax.jit
    def store(replay, moves, rounds):
        replay, finished = WINDOW.append(replay, moves, rounds)
        return replay, summary.tally(finished), summary.sample_game(finished, replay.written)

    states, replay, rounds = new_games(GAME, SLOTS), None, []
    columns, open_games = [[] for _ in range(SLOTS)], [[] for _ in range(SLOTS)]
    for number in range(ROUNDS):
        states, moves = play(states, jax.random.split(jax.random.key(number), MOVES))
        # Stamps each move with its row and slot, in a field that nothing else here reads.
        rows = number * MOVES + jnp.arange(MOVES)[:, None]
        moves = moves.replace(policy=moves.policy.at[..., 0].set(rows * SLOTS + jnp.arange(SLOTS)))
        replay, tally, sample = store(replay or WINDOW.empty(moves), moves, number)
        rounds.append(jax.device_get((replay, tally, sample)))
        moves = jax.device_get(moves)
        for row, slot in np.ndindex(MOVES, SLOTS):
            open_games[slot].append(pick(moves, (row, slot)))
            if moves.is_last[row, slot]:
                columns[slot] += replayed(open_games[slot], number)
                open_games[slot] = []
    return rounds, columns


def replayed(moves, round_ended):
    plains = [reference.Game.empty(3)]
    for move in moves:
        assert not plains[-1].is_over() and plains[-1].legal()[move.action]
        plains.append(plains[-1].play(int(move.action)))
    end = plains.pop()
    assert end.is_over()
    values = [move.search_value for move in moves]
    later = [
        sum((1 - DECAY) * DECAY**ahead * value for ahead, value in enumerate(values[at:]))
        + DECAY ** (len(values) - at) * np.sign(end.score(1))
        for at in range(len(values))
    ]
    return [Row(p, m, end, v, round_ended) for p, m, v in zip(plains, moves, later, strict=True)]


@functools.partial(jax.jit, static_argnums=2)
def draw(replay, rounds, count):
    drawn = ReplaySource(WINDOW, replay, rounds).draw(0, jax.random.key(rounds), count)
    return drawn, jax.vmap(go.stones)(drawn.position), jax.vmap(legal_actions)(drawn.position)


def test_games_span_rounds_and_the_ring_wraps():
    rows = [row for column in history()[1] for row in column]
    assert max(row.end.moves for row in rows) == 18 > 3 * MOVES
    assert {np.sign(row.end.score(1)) for row in rows} == {-1, 0, 1}
    assert 2 * WINDOW.rounds_held < ROUNDS


@pytest.mark.parametrize(("rounds", "depth"), [(2, 18), (5, 18), (16, 20), (23, 22), (24, 22)])
def test_the_latest_finished_positions_are_drawn_evenly_with_their_real_results(rounds, depth):
    stored, columns = history()
    drawn, stones, legal = jax.device_get(draw(stored[rounds - 1][0], rounds, 20_000))
    stamps, first, counts = np.unique(drawn.policy[:, 0], return_index=True, return_counts=True)
    expected = []
    for slot, column in enumerate(columns):
        finished = [at for at, row in enumerate(column) if row.round_ended < rounds]
        expected += [at * SLOTS + slot for at in finished[-depth:]]
    assert stamps.tolist() == sorted(expected)
    np.testing.assert_allclose(counts, counts.mean(), rtol=0.35)
    for stamp, index in zip(stamps.astype(int), first, strict=True):
        example, row = pick(drawn, index), columns[stamp % SLOTS][stamp // SLOTS]
        side = row.plain.colour
        assert tuple(side * stones[index].ravel()) == row.plain.board
        assert legal[index].tolist() == row.plain.legal()
        assert example.score == side * row.end.score(1)
        assert example.result == side * np.sign(row.end.score(1))
        assert (side * example.ownership).ravel().tolist() == reference.ownership(row.end.board)
        assert example.later_value == pytest.approx(side * row.later_value, abs=1e-5)


def test_a_window_of_games_holds_the_latest_of_each_slot():
    window = dataclasses.replace(WINDOW, config=ReplayConfig(games=2 * SLOTS, fraction=1))
    columns, append, replay = history()[1], jax.jit(window.append), None
    for number in range(min(map(len, columns)) // MOVES):
        rows = range(number * MOVES, (number + 1) * MOVES)
        moves = stack([stack([column[row].move for column in columns]) for row in rows])
        replay, _ = append(replay or window.empty(moves), moves, number)
        lengths = [
            [row.end.moves for row in column if row.move.is_last and row.round_ended <= number]
            for column in columns
        ]
        assert window.drawable(replay, np.int32(number + 1)).tolist() == [
            sum(n[-2:]) for n in lengths
        ]
    assert min(map(len, lengths)) > 4


def test_a_window_that_began_late_holds_only_the_rows_that_it_was_given():
    columns, append, replay = history()[1], jax.jit(WINDOW.append), None
    for number in (10, 11):
        rows = range(number * MOVES, (number + 1) * MOVES)
        moves = stack([stack([column[row].move for column in columns]) for row in rows])
        replay, _ = append(replay or WINDOW.empty(moves), moves, number)
    finished = [sum(row.round_ended < 12 for row in column[10 * MOVES :]) for column in columns]
    assert WINDOW.drawable(replay, np.int32(12)).tolist() == finished
    assert len(set(finished)) > 2


def test_each_finished_game_is_tallied_once():
    stored, columns = history()
    for number, (_, tally, sample) in enumerate(stored):
        rows = [row for column in columns for row in column if row.round_ended == number]
        scores = [row.end.score(1) for row in rows if row.plain.moves == 0]
        opening = [row.move.action for row in rows if row.plain.moves < 4]
        errors = [
            (value_of(row.plain) - row.plain.colour * np.sign(row.end.score(1))) ** 2
            for row in rows
        ]
        assert (tally.games, tally.positions) == (len(scores), len(rows))
        assert (tally.black_wins, tally.draws) == (sum(s > 0 for s in scores), scores.count(0))
        assert (tally.opening_moves, tally.opening_passes) == (len(opening), opening.count(9))
        assert tally.value_error == pytest.approx(sum(errors), rel=1e-4)
        assert bool(sample.length) == bool(rows)
        if rows:
            actions = sample.actions[: sample.length].tolist()
            end = functools.reduce(reference.Game.play, actions, reference.Game.empty(3))
            assert end in [row.end for row in rows]
            assert sample.score == end.score(1)


def test_storing_and_drawing_need_no_more_memory_in_a_larger_window():
    """A copy of the window would make each of them cost as much as the window is large."""
    config, keys = SearchConfig(simulations=1), jax.random.split(jax.random.key(0), MOVES)
    play = functools.partial(play_round, GAME, evaluate, config)
    moves = jax.eval_shape(lambda: play(new_games(GAME, SLOTS), keys)[1])

    def scratch(positions):
        window = Window(3, WINDOW.selfplay, ReplayConfig(positions=positions))
        replay = jax.eval_shape(window.empty, moves)
        programs = [
            jax.jit(window.append, donate_argnums=0).lower(replay, moves, 0),
            jax.jit(window.draw, static_argnums=3).lower(replay, 0, keys[0], 8),
        ]
        return [program.compile().memory_analysis().temp_size_in_bytes for program in programs]

    assert scratch(100_000) == scratch(10_000)
