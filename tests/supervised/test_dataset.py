"""Data sets, against the plain rules and against the rounds that a run stored."""

import contextlib
import csv
import json
import shutil
import signal
import subprocess
import sys
import tarfile

import jax
import numpy as np
import pytest

import zero
from tests import reference
from tests.boards import pick, random_games
from tests.runs import contents, metrics, names
from zero import records
from zero.cli.main import main
from zero.go import bitboard
from zero.supervised.data import importing, sampling, sources
from zero.supervised.data.parsing import parse_files
from zero.supervised.data.sources import File, records_in
from zero.supervised.data.stored import Split, Writer

GOOD = {
    "even": "(;SZ[5]KM[6.5]RE[W+R];B[cc];W[bd];B[];W[ab])",
    "handicap": "(;SZ[5]KM[0.5]HA[2]RE[B+3]AB[bb][dd];W[cc];B[cb])",
    "played handicap": "(;SZ[5]KM[-2]RE[Jigo];B[bd];B[db];W[ca])",
    "on time": "(;SZ[5]KM[0]RE[B+Time];B[aa])",
}
BAD = {
    "a duplicate": "(;SZ[5]KM[0.5];B[cc];W[db];B[tt];W[ba];B[];W[])",  # `even`, reflected
    "a handicap with no stones": "(;SZ[5]HA[2];W[cc])",
    "a move out of turn": "(;SZ[5];B[cc];W[cb];W[cd])",
    "an illegal move": "(;SZ[5]AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb];W[bb])",
    "no moves": "(;SZ[5];B[])",
    "setup stones with no liberty": "(;SZ[5]AB[aa]AW[ab][ba];B[cc])",
    "stones set up during the game": "(;SZ[5];B[cc];AW[aa];W[bb])",
    "too long": f"(;SZ[5];B[cc]{';W[];B[]' * 25})",
    "unreadable": "<html>Not found</html>",
}


def games_in(data, size):
    return [game for held_out in (False, True) for game in Split(data, size, held_out)]


@pytest.fixture
def folder(tmp_path):
    for kind, texts in [("1", GOOD), ("2", BAD)]:
        (tmp_path / "in" / kind).mkdir(parents=True)
        for name, text in texts.items():
            (tmp_path / "in" / kind / f"{name}.SGF").write_text(text)
    (tmp_path / "in/notes.txt").write_text("not a record")
    (tmp_path / "in/._even.sgf").write_bytes(b"\0\5\26\7")
    return tmp_path / "in"


def test_every_game_is_kept_with_its_terms_or_skipped_with_its_cause(folder, tmp_path, capsys):
    assert main(["dataset", str(folder), "--out", str(tmp_path / "out"), "--held-out=0"]) == 0
    shown = capsys.readouterr().out
    assert "Games read: 13" in shown and "5x5: 4, with 8 moves" in shown
    with (tmp_path / "out/skipped.tsv").open() as file:
        skipped = {row["cause"]: row["name"] for row in csv.DictReader(file, dialect="excel-tab")}
    assert skipped == {cause: f"{folder}/2/{cause}.SGF" for cause in BAD}
    found = [
        (np.flatnonzero(game.setup).tolist(), game.to_play, game.komi, *game.actions, game.result)
        for game in games_in(tmp_path / "out", 5)
    ]
    np.testing.assert_equal(
        found,
        [
            ([], 0, 6.5, 12, 16, 25, 5, -1),
            ([6, 18], 1, 0.5, 12, 7, 1),
            ([], 0, 0, 0, np.nan),
            ([8, 16], 1, -2, 2, 0),
        ],
    )


def test_archives_and_a_file_of_many_games_give_what_the_folder_does(folder, tmp_path):
    archives = [
        shutil.make_archive(tmp_path / "a", kind, folder / "1") for kind in ("zip", "xztar")
    ]
    (tmp_path / "all").write_text("\n".join(GOOD.values()))
    summary = zero.make_dataset([*archives, tmp_path / "all", folder / "1"], tmp_path / "out")
    assert (summary.sizes[5].games, summary.skipped) == (4, {"a duplicate": 12})


@pytest.mark.parametrize("damaged", ["(;SZ[5];B[aa];W[b", "(;SZ[5];B[aa]", "(;SZ[5];B[aa] ? )"])
def test_a_damaged_game_costs_no_other_in_its_file(damaged):
    first, *others = GOOD.values()
    text = "\n".join([first, damaged, *others[:2], damaged, others[2]])
    found = parse_files([File("all", text.encode())])
    assert [getattr(game, "komi", None) for game in found] == [6.5, None, 0.5, -2, None, 0]


@pytest.mark.parametrize("ending", [";AE[bb]", ";B[];B[]", ";B[];AE[bb];W[]", ";W[]"])
def test_what_follows_the_last_stone_spoils_no_game(ending):
    (game,) = parse_files([File("one", f"(;SZ[5]RE[B+2];B[aa];W[bb]{ending})".encode())])
    assert (game.actions[game.actions < 25].tolist(), game.result) == ([0, 6], 1)


def test_a_result_under_an_unknown_komi_teaches_no_value():
    (game,) = parse_files([File("one", b"(;SZ[5]KM[six]RE[B+2];B[aa])")])
    assert np.isnan(game.result)


def test_links_are_followed_once_and_what_cant_be_read_is_counted(folder, tmp_path):
    (top := tmp_path / "top").mkdir()
    (top / "linked").symlink_to(folder / "1")
    (top / "loop").symlink_to(top)
    (top / "games.7z").write_bytes(b"7z")
    (top / "huge.sgf").write_bytes(bytes(8_000_001))
    summary = zero.make_dataset(top, tmp_path / "out")
    assert summary.sizes[5].games == 4
    assert summary.skipped == {"an archive to unpack first": 1, "a file over 8 MB": 1}


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("tar", lambda data: data[:1024] + b"?" * 512 + data[1536:]),  # the second header
        ("tar", lambda data: data[:1024]),
        ("tar.gz", lambda data: data[:-8] + bytes(4) + data[-4:]),  # the checksum
    ],
)
def test_a_damaged_tar_is_never_taken_for_a_short_one(kind, damage, folder, tmp_path):
    path = tmp_path / f"games.{kind}"
    with tarfile.open(path, f"w:{kind[4:]}", format=tarfile.USTAR_FORMAT) as archive:
        for record in (folder / "1").iterdir():
            archive.add(record, record.name)
    assert len(list(records_in(path))) == 4
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(zero.ZeroError, match="can't read"):
        list(records_in(path))


def test_sigterm_leaves_nothing_behind(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(Writer, "skip", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        zero.make_dataset(folder, tmp_path / "out")
    assert names(tmp_path) == ["in"]


def test_a_mistake_is_named_and_leaves_nothing_behind(folder, tmp_path):
    with tarfile.open(tmp_path / "cut.tar.gz", "w:gz") as archive:
        archive.add(folder, "in")
    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "cut.tar.gz").read_bytes()[:300])
    before, out = (names(tmp_path), contents(tmp_path)), tmp_path / "out"
    for source, target, options, cause in [
        (tmp_path / "absent", out, {}, "no file or folder at"),
        (tmp_path / "cut.tar.gz", out, {}, "can't read .*cut.tar.gz"),
        (folder / "notes.txt", out, {}, r"\(unreadable: 1\).*notes.txt: this is not an SGF"),
        (folder, folder, {}, "already in use"),
        (folder, out, {"held_out": 5}, "from 0 to 1"),
    ]:
        with pytest.raises(zero.ZeroError, match=cause):
            zero.make_dataset(source, target, **options)
        assert (names(tmp_path), contents(tmp_path)) == before


def test_games_keep_their_side_of_the_split_and_replay_by_the_plain_rules(tmp_path):
    played = [[turn["action"] for turn in turns[:-1]] for turns in random_games(5, 20)]
    texts = [
        records.to_sgf(moves, size=5, komi=0.5, score=1, black="", white="") for moves in played
    ]
    held_out = []
    for name, part in [("all", texts), ("some", texts[:9:-1])]:
        (tmp_path / f"{name}.sgf").write_text("".join(part))
        zero.make_dataset(tmp_path / f"{name}.sgf", tmp_path / name, held_out=0.5)
        held_out.append({tuple(game.actions) for game in Split(tmp_path / name, 5, True)})
    assert 5 <= len(held_out[0]) <= 15
    assert held_out[1] == held_out[0] & set(map(tuple, played[10:]))

    split = Split(tmp_path / "all", 5, held_out=False)
    chosen, moves = sampling.draw(split, np.random.default_rng(0), 6, 64)  # Some come twice.
    replayed = jax.jit(sampling.Sample.replayed)(sampling.gather(split, chosen, moves))
    positions, targets = jax.device_get(replayed)
    stones = np.asarray(bitboard.unpack(positions.boards[:, 0]), int).reshape(6, 64, 2, 25)
    for row, index in enumerate(chosen):
        plain, actions = reference.Game.empty(5), split[index].actions
        for action in actions:
            plain = plain.play(int(action))
        assert set(moves[row]) > set(range(0, len(actions), 50))
        for column, move in enumerate(moves[row]):
            black, white = stones[row, column]
            target = pick(targets, 64 * row + column)
            assert tuple(black - white) == plain.boards[move]
            assert (target.action, target.policy[actions[move]]) == (actions[move], 1)

    chosen, moves = sampling.draw(split, np.random.default_rng(0), 100_000, 2)
    _, counts = np.unique(chosen[:, None] * 100 + moves, return_counts=True)
    np.testing.assert_allclose(counts, np.full(split.lengths.sum(), counts.mean()), rtol=0.25)


@pytest.mark.parametrize("run", ["trained_run", "paper_run"])
def test_a_runs_games_come_with_their_policies_and_results(run, request, tmp_path, capsys):
    run = request.getfixturevalue(run)
    capsys.readouterr()  # of its training
    assert main(["dataset", str(run), "--out", str(tmp_path / "out"), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["skipped"].keys() <= {
        "a duplicate",
        "began before the stored rounds",
        "still being played",
    }
    games = games_in(tmp_path / "out", 3)
    assert 20 < len(games) == summary["sizes"]["3"]["games"] < metrics(run)[-1]["games"]
    counted = 0
    for game in games:
        board = tuple(game.setup[0].ravel() * 1 - game.setup[1].ravel())
        plain = reference.Game((board,), 1 - 2 * game.to_play)
        for action, policy in zip(game.actions, game.policies, strict=True):
            assert policy.sum(where=plain.legal()) == pytest.approx(1, abs=0.01)
            plain = plain.play(int(action))
        if plain.is_over():
            assert game.result == np.sign(plain.score(game.komi))
            counted += 1
    assert counted > 5
    sample = records.read_record(max((run / "games").iterdir()))
    assert any(len(game.actions) == sample.line.moves for game in games)


def test_a_plain_script_runs_once(folder, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import zero\nprint('begun')\nzero.make_dataset('in', 'out')")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "begun\n", "")


def test_only_a_few_large_files_are_read_ahead_of_the_games_that_are_taken(monkeypatch):
    read, padded = [], b"(;SZ[5];B[cc])" + b" " * 2**21
    monkeypatch.setattr("zero.runtime.process.cores", lambda: 1)
    files = (read.append(n) or sources.File(str(n), padded) for n in range(200))
    with contextlib.closing(importing._parsed(files)) as games:
        assert next(games).size == 5
    assert len(read) <= 4
