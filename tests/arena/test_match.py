import functools

import pytest
from sgfmill import sgf

import zero
from tests import reference
from tests.arena.fakes import SAMPLE_RUN
from tests.boards import play, set_up, stack
from tests.runs import contents
from zero.arena.match import Entry, Match, run_match, slots_for
from zero.arena.openings import draw_openings
from zero.arena.results import Counts
from zero.engine.player import Loss, Player, RandomPlayer, SearchPlayer
from zero.go import WHITE, Go


class Passer(Player):
    def choose(self, turn):
        return dict.fromkeys(turn.games, 9)


class CentreThenPass(Player):
    def choose(self, turn):
        return {slot: 4 if len(game.actions) < 2 else 9 for slot, game in turn.games.items()}


def scripted(first, second, games, komi=0):
    entries = Entry("first", first), Entry("second", second)
    return run_match(Match(Go(3, komi), entries, slots=8, seed=0, empty_board=True), games)


def test_colours_alternate_and_the_first_player_starts_as_black():
    result = scripted(Passer(), Passer(), 5, komi=2.5)
    assert (result.wins, result.losses, result.draws, result.distinct_games) == (2, 3, 0, 1)
    assert (result.as_black, result.as_white) == (Counts(3, 0, 3, 0), Counts(2, 2, 0, 0))
    drawn = scripted(Passer(), Passer(), 5)
    assert (drawn.draws, drawn.score, drawn.elo) == (5, 0.5, 0)


@pytest.mark.parametrize("games", [1, 2, 19])
def test_results_are_the_first_players_in_every_slot(games):
    assert scripted(CentreThenPass(), Passer(), games).wins == games
    assert scripted(Passer(), CentreThenPass(), games).losses == games


def test_a_finished_game_gives_its_slot_and_a_clear_board_to_the_next():
    batches = []

    class Quitter(RandomPlayer):
        def choose(self, turn):
            batches.append(len(turn.games))
            moves = super().choose(turn)
            for slot, game in turn.games.items():
                assert turn.positions.moves[slot] == len(game.actions)
                if game.number % 3 == 0 and len(game.actions) > 2:
                    moves[slot] = Loss("R", "resigned")
            return moves

    assert scripted(Quitter(), RandomPlayer(), 96).games == 96
    assert sum(batches) / len(batches) > 6.5


def test_slots_are_evened_out_within_the_players_capacity():
    limited = Passer()
    limited.capacity = 4
    assert [slots_for(games, [Passer()]) for games in (1, 8, 10, 100)] == [1, 8, 5, 25]
    assert [slots_for(games, [Passer(), limited]) for games in (2, 6, 100)] == [2, 3, 4]


def test_a_seed_fixes_the_games_and_they_differ_from_each_other():
    results = [zero.play_match("random", "random", size=3, komi=0, seed=s) for s in (1, 1, 2)]
    assert results[0] == results[1] != results[2]
    assert results[0].distinct_games > 90


def test_the_records_are_legal_and_add_up_to_the_result(tmp_path):
    name = "odd ]\\ 名"
    entries = Entry(name, RandomPlayer()), Entry("other", RandomPlayer())
    result = run_match(Match(Go(3, 0), entries, slots=8, seed=0), 40, tmp_path)
    leads = []
    for number, path in enumerate(sorted(tmp_path.iterdir())):
        record = sgf.Sgf_game.from_bytes(path.read_bytes())
        end = reference.Game.empty(3)
        for node in record.get_main_sequence()[1:]:
            point = node.get_move()[1]
            action = 9 if point is None else (2 - point[0]) * 3 + point[1]
            assert end.legal()[action] and not end.is_over()
            end = end.play(action)
        lead = end.score(0)
        assert end.is_over()
        assert record.root.get("RE") == (f"{'BW'[lead < 0]}+{abs(lead)}" if lead else "0")
        assert record.get_player_name("bw"[number % 2]) == name
        leads.append(-lead if number % 2 else lead)
    counted = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads), leads.count(0)
    assert counted == (result.wins, result.losses, result.draws)


def test_games_are_saved_only_if_asked_and_never_over_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    match = functools.partial(zero.play_match, "random", "random", size=3, komi=0, games=8)
    match()
    assert not contents(tmp_path)
    match(out=".")
    before = contents(tmp_path)
    match(out=".", seed=1)
    assert len(contents(tmp_path)) == 16
    assert before.items() < contents(tmp_path).items()


@pytest.mark.parametrize("size", [2, 3, 9])
def test_openings_are_all_different_and_each_is_played_from_both_sides(size):
    openings = [[divmod(point, size) for point in each] for each in draw_openings(size, 0).tolist()]
    assert len(set(map(tuple, openings))) == len(openings) == size**2 * (size**2 - 1)
    assert all(black != white for black, white in openings)
    for one, other in zip(openings[::2], openings[1::2], strict=True):
        assert other == [(size - 1 - row, size - 1 - column) for row, column in one]


def test_the_first_600_openings_on_9x9_keep_off_the_first_two_lines():
    points = set(draw_openings(9, 5)[:600].ravel().tolist())
    assert points == {row * 9 + column for row in range(2, 7) for column in range(2, 7)}


def test_each_model_can_have_its_own_simulations(monkeypatch):
    budgets, search = [], SearchPlayer.search

    def spy(player, *arguments):
        budgets.append(player.config.simulations)
        return search(player, *arguments)

    monkeypatch.setattr(SearchPlayer, "search", spy)
    model = zero.load_model(SAMPLE_RUN)
    for first, second in [((model, 2), model), (f"{SAMPLE_RUN}@2", SAMPLE_RUN)]:
        budgets.clear()
        assert zero.play_match(first, second, games=8, simulations=4).distinct_games == 8
        assert budgets[:4] == [2, 4, 2, 4]


def test_a_model_searches_a_batch_of_positions():
    game, state = set_up("X . O\nX X O\n. . .", WHITE, komi=0.5)
    states = stack([play(game, state, "pass")])
    found = zero.search_positions(zero.load_model(SAMPLE_RUN), states, simulations=16)
    assert found.action.tolist() == [9]
    assert found.visits.sum() == 16
