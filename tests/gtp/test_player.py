"""Matches against real processes, most of them faulty."""

import signal

import pytest
from sgfmill import sgf

import zero
from tests.arena.fakes import Fake
from tests.gnugo import needs_gnugo
from tests.runs import start
from zero.engine.player import RandomPlayer
from zero.gtp import player as gtp_player


def play(first, second, **terms):
    return zero.play_match(first, second, **{"size": 5, "games": 4, "processes": 2} | terms)


def records(folder):
    return [sgf.Sgf_game.from_bytes(path.read_bytes()) for path in sorted(folder.glob("*.sgf"))]


@pytest.mark.parametrize(
    ("habit", "cause", "letter"),
    [
        ("crash", "exited with status 3 at `genmove W`, after printing 'out of cheese'", "F"),
        ("hang", "did not answer `genmove W` within 2 s", "T"),
        ("flood", "flooded its output", "F"),
        ("nonsense", r"answered `genmove W` with '\x1b[2J hello", "F"),
        ("refuse", "refused `genmove W`: 'no'", "F"),
        ("off-board", "played 'Z99', which is not a move", "F"),
        ("illegal", "which is illegal", "F"),
    ],
)
def test_a_fault_costs_the_game_and_leaves_no_process(habit, cause, letter, tmp_path):
    fake = Fake(tmp_path, habit, "children")
    result = play("random", fake.player, games=2, out=tmp_path, move_seconds=1)
    assert result.wins == 2
    assert [(each.game, each.player, each.colour) for each in result.forfeits] == [
        (1, fake.player, "White"),
        (2, fake.player, "Black"),
    ]
    assert cause in result.forfeits[0].cause
    assert [game.root.get("RE") for game in records(tmp_path)] == [f"B+{letter}", f"W+{letter}"]
    assert fake.times_heard("child") == 4
    assert not fake.survivors()


def test_a_program_is_restarted_after_a_fault_and_plays_on(tmp_path):
    faulty = Fake(tmp_path, "crash-as-black")
    result = play(faulty.player, Fake(tmp_path, "none").player, games=6, komi=30)
    assert [forfeit.game for forfeit in result.forfeits] == [1, 3, 5]
    assert result.as_white.wins == 3


def test_a_resignation_is_a_loss_but_no_forfeit(tmp_path):
    fake = Fake(tmp_path, "resign")
    result = play(fake.player, "random", out=tmp_path)
    assert (result.losses, result.forfeits) == (4, ())
    assert [game.root.get("RE") for game in records(tmp_path)] == ["W+R", "B+R"] * 2
    assert len(fake.heard()) == fake.times_heard("quit") == 2


@pytest.mark.parametrize("habit", ["minimal", "chatty"])
def test_fixed_programs_play_distinct_games_on_few_processes(habit, tmp_path):
    fake = Fake(tmp_path, habit)
    result = play(fake.player, fake.player, games=10)
    assert (result.distinct_games, result.forfeits) == (10, ())
    assert len(fake.heard()) == 4
    assert not fake.times_heard("time_")


def test_a_program_hears_the_terms_and_the_moves_and_cleans_up_before_it_passes(tmp_path):
    fake = Fake(tmp_path, "lazy")
    play(fake.player, "random", games=1, komi=-2.5, move_seconds=30, out=tmp_path)
    (game,), (heard,) = records(tmp_path), fake.heard().values()
    points = [node.get_move()[1] for node in game.get_main_sequence()[1:5]]
    black, white, own, reply = (f"{'ABCDE'[column]}{row + 1}" for row, column in points)
    board = ["clear_board", "komi -2.5", "time_settings 0 30 1", f"play B {black}"]
    board += [f"play W {white}", "time_left B 30 1"]
    expected = [*board, "genmove B", *board, "kgs-genmove_cleanup B", f"play W {reply}"]
    start = heard.index("genmove B") - len(board)
    assert heard[start : start + len(expected)] == expected
    assert own == "A1"


def test_a_refused_board_is_an_error_before_any_game(tmp_path):
    fake = Fake(tmp_path, "none", "children")
    with pytest.raises(zero.ZeroError, match="can't play 9x9: it refused `boardsize 9`"):
        play("random", fake.player, size=9, out=tmp_path / "games")
    assert not (tmp_path / "games").exists()
    assert not fake.survivors()


def test_a_program_that_never_speaks_is_an_error(monkeypatch):
    monkeypatch.setattr(gtp_player, "START_SECONDS", 0)
    with pytest.raises(zero.ZeroError, match="did not answer `list_commands`"):
        play("random", "gtp:sleep 600", move_seconds=1)


def test_an_exception_leaves_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr(RandomPlayer, "choose", lambda *arguments: 1 / 0)
    fake = Fake(tmp_path, "none", "children")
    with pytest.raises(ZeroDivisionError):
        play(fake.player, "random")
    assert fake.times_heard("child")
    assert not fake.survivors()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process(number, tmp_path):
    fake = Fake(tmp_path, "hang", "children")
    with start("match", fake.player, "random", "--size=3", cwd=tmp_path) as process:
        fake.wait_for("genmove", process)
        process.send_signal(number)
        assert process.communicate(timeout=300) == ("", "")
    assert process.returncode == 128 + number
    assert not fake.survivors()


@needs_gnugo
def test_gnu_go_is_not_held_to_a_short_clock_that_it_is_never_told_of():
    assert gtp_player.gnugo(move_seconds=1) == gtp_player.gnugo(move_seconds=None)
    assert gtp_player.gnugo(move_seconds=300).move_seconds == 300


@needs_gnugo
def test_gnu_go_beats_random_with_a_new_seed_for_each_game(tmp_path, monkeypatch):
    commands, client = [], gtp_player.GtpClient
    monkeypatch.setattr(gtp_player, "GtpClient", lambda c: commands.append(c) or client(c))
    result = play("gnugo", "random", size=6, komi=0.5, games=2, processes=1, out=tmp_path)
    assert (result.wins, result.forfeits) == (2, ())
    assert all("--level 10" in " ".join(command) for command in commands)
    assert len({command[command.index("--seed") + 1] for command in commands[1:]}) == 2
    reader = client(commands[0])
    try:
        assert reader.ask(f"loadsgf {tmp_path}/0001.sgf", 60) in ("black", "white")
    finally:
        reader.close()
