"""What Sabaki and Lizzie send, replayed against a real `zero gtp`."""

import contextlib
import os
import re
import subprocess

from tests.runs import start

VERTEX = "(?:[A-HJ][1-9]|pass)"
LINE = f"pv {VERTEX}(?: {VERTEX})*"
RATE = r"[01]\.\d+"
LZ_ENTRY = rf"info move {VERTEX} visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ {LINE}"
KATA_ENTRY = (
    rf"info move {VERTEX} visits \d+ winrate {RATE} prior {RATE} lcb {RATE} "
    rf"scoreMean -?[\d.]+ scoreStdev [\d.]+ scoreLead -?[\d.]+ order \d+ {LINE}"
)


class Gui:
    def __init__(self, process):
        self.process = process

    def send(self, command):
        print(command, file=self.process.stdin, flush=True)

    def line(self):
        line = self.process.stdout.readline()
        assert line, "the engine has ended"
        return line.rstrip("\n")

    def rest(self):
        return list(iter(self.line, ""))

    def ask(self, command):
        self.send(command)
        return "\n".join(self.rest()).strip()


@contextlib.contextmanager
def running(*arguments, **options):
    with start("gtp", *arguments, stdin=subprocess.PIPE, **options) as process:
        try:
            yield Gui(process)
        finally:
            process.kill()


def visits(info, entry):
    assert re.fullmatch(f"{entry}( {entry})*", info), info
    return sum(map(int, re.findall(r"visits (\d+)", info)))


def test_sabaki():
    with running("--simulations", 64) as gui:
        assert gui.ask("name") == "= Zero"
        assert gui.ask("version").startswith("= ")
        assert gui.ask("protocol_version") == "= 2"
        listed = set(gui.ask("list_commands").split())
        assert "analyze" not in listed
        assert {"kata-analyze", "kata-genmove_analyze", "set_free_handicap"} <= listed
        # A record with no komi, one handicap stone, and setup stones in any order.
        for command in ("komi 0", "boardsize 9", "clear_board", "set_free_handicap C3"):
            assert gui.ask(command) == "="
        for command in ("play W G7", "play W G3", "play B C7", "undo", "play B pass"):
            assert gui.ask(command) == "="

        gui.send("kata-analyze W 50")
        assert gui.line() == "="
        assert visits(gui.line(), KATA_ENTRY) < visits(gui.line(), KATA_ENTRY)
        gui.send("protocol_version")
        assert all(visits(info, KATA_ENTRY) for info in gui.rest())
        assert gui.rest() == ["= 2"]

        gui.send("kata-genmove_analyze W 50")
        gui.send("name")  # It must not cut the move short.
        opening, *infos, played = gui.rest()
        assert opening == "="
        assert visits(infos[-1], KATA_ENTRY) >= 64
        assert gui.rest() == ["= Zero"]
        assert gui.ask(f"play B {played.removeprefix('play ')}") == "? illegal move"
        assert gui.ask("quit") == "="
        notice = "zero: compiling the search for 9x9\n"
        assert (gui.process.wait(), gui.process.stderr.read()) == (0, notice)


def test_lizzie():
    """It reads standard error as protocol, so not even JAX's own logging may show there."""
    noisy = os.environ | {"JAX_LOG_COMPILES": "1", "TF_CPP_MIN_LOG_LEVEL": "0"}
    with running("--ponder", stderr=subprocess.STDOUT, env=noisy) as gui:
        assert gui.ask("1 name") == "=1 Zero"
        assert int(gui.ask("2 version").split(".")[1]) >= 15
        assert [gui.ask("3 boardsize 9"), gui.ask("4 komi 7.5")] == ["=3", "=4"]

        totals = []
        for number, interruption, answer in [(5, "name", "Zero"), (7, "play B E5", "")]:
            gui.send(f"{number} lz-analyze 10")
            assert gui.line() == f"={number}"
            totals.append(visits(gui.line(), LZ_ENTRY))
            gui.send(f"{number + 1} {interruption}")
            totals += [visits(info, LZ_ENTRY) for info in gui.rest()]
            assert gui.rest() == [f"={number + 1} {answer}"]
        assert totals == sorted(totals)

        assert [gui.ask("9 undo"), gui.ask("10 clear_board")] == ["=9", "=10"]
        assert gui.ask("11 fixed_handicap 2") == "=11 C3 G7"
        assert gui.ask("12 time_settings 0 1 1") == "=12"
        assert re.fullmatch(f"=13 {VERTEX}", gui.ask("13 genmove W"))
        gui.send("14 lz-analyze 10 avoid b E5 999 avoid w E5 999")
        assert gui.line() == "=14"
        assert "move E5" not in gui.line()
        gui.process.stdin.close()  # As when the GUI dies.
        gui.rest()
        assert (gui.process.wait(), gui.process.stdout.read()) == (0, "")


def test_the_introductions_compile_nothing():
    logging = os.environ | {"JAX_LOG_COMPILES": "1"}
    with running("--verbose", env=logging) as gui:
        script = "name\nversion\nlist_commands\nboardsize 9\nkomi 6.5\n"
        output, errors = gui.process.communicate(script)
    assert output.count("= ") == 5
    assert "Compiling" not in errors


def test_a_missing_model_is_named_on_standard_error():
    with running("--model", "no-such-run") as gui:
        output, errors = gui.process.communicate("name\n")
    assert (output, errors) == ("", "zero: there is no model or run directory at no-such-run\n")
