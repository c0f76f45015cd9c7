"""Stand-ins for three controllers, after their sources. Each plays Zero against GNU Go."""

import contextlib
import dataclasses
import time

from tests.gnugo import GNUGO
from zero import records
from zero.go import BLACK, WHITE, Go
from zero.go.coordinates import parse_vertex, vertex
from zero.go.handicap import handicap_points
from zero.go.line import Line
from zero.gtp.client import GtpClient

COLOURS = {BLACK: "black", WHITE: "white"}


@contextlib.contextmanager
def gnu_go(size, komi, stones):
    """At its weakest and quickest. With no handicap it captures the dead, as CGOS needs."""
    options = ["--level", "0", "--seed", "1", "--chinese-rules", "--never-resign"]
    client = GtpClient([GNUGO, "--mode", "gtp", *options, *["--capture-all-dead"] * (not stones)])
    with contextlib.closing(client):
        for command in (
            f"boardsize {size}",
            f"komi {komi}",
            *(f"play b {each}" for each in stones),
        ):
            client.ask(command, seconds=600)
        yield lambda command: client.ask(command, seconds=600)


@dataclasses.dataclass
class Played:
    zeros_result: str = ""
    servers_result: str = ""
    slowest_setup: float = 0
    move_seconds: list = dataclasses.field(default_factory=list)


class Controller:
    """Zero plays White. The count is by area, with a point for each handicap stone."""

    komi, handicap, seconds = 0.5, 2, 10

    def __init__(self, zero, size=9):
        self.zero, self.size, self.played = zero, size, Played()
        self.line = Line.empty(size)
        points = handicap_points(size, self.handicap)
        self.stones = [vertex(point, size) for point in points]

    def ask(self, command):
        answer = self.zero.ask(command)
        assert answer.startswith("="), (command, answer)
        return answer[1:].strip()

    def set_up(self, *commands):
        for command in commands:
            began = time.monotonic()
            self.ask(command)
            self.played.slowest_setup = max(self.played.slowest_setup, time.monotonic() - began)

    def play(self):
        self.ask("list_commands")  # Each of them waits for this before a game begins.
        self.begin()
        with gnu_go(self.size, self.komi, self.stones) as opponent:
            for stone in self.stones:
                self.line = self.line.play(BLACK, parse_vertex(stone, self.size))
            colour = WHITE if self.stones else BLACK
            while not self.line.has_two_passes:
                if colour == WHITE:
                    began, move = time.monotonic(), self.generate()
                    self.played.move_seconds.append(time.monotonic() - began)
                    opponent(f"play white {move}")
                else:
                    move = opponent("genmove black")
                    self.ask(f"play black {move}")
                self.line, colour = (
                    self.line.play(colour, parse_vertex(move, self.size)),
                    1 - colour,
                )
            dead = self.dead(opponent)
        board = self.line.board
        board.flat[[parse_vertex(stone, self.size) for stone in dead]] = 0
        game = Go(self.size, self.komi + self.handicap)
        lead = float(game.score(game.init(black=board > 0, white=board < 0)))
        self.played.servers_result = records.result_text(lead)
        self.played.zeros_result = self.ask("final_score")
        return self.played

    def dead(self, opponent):
        return opponent("final_status_list dead").split()

    def time_was_kept(self):
        return max(self.played.move_seconds) < self.seconds


class Ogs(Controller):
    """gtp2ogs plays a fixed handicap as moves, and sends the clock and `genmove` in one burst."""

    def begin(self):
        stones = (f"play black {stone}" for stone in self.stones)
        self.set_up(f"boardsize {self.size}", "clear_board", f"komi {self.komi}", *stones)

    def generate(self):
        clock = [f"kgs-time_settings byoyomi 0 {self.seconds} 1"]
        clock += [f"time_left {colour} {self.seconds} 1" for colour in COLOURS.values()]
        self.zero.send("\r\n".join([*clock, "genmove white\r"]))
        *settings, (move,) = (self.zero.rest() for _ in range(4))
        assert settings == [["= "]] * 3
        return move[2:]


class Cgos(Controller):
    """It has absolute time, asks for analysis with each move, and takes no stone as dead."""

    komi, handicap, seconds = 7, 0, 300

    def begin(self):
        board = f"boardsize {self.size}", f"komi {self.komi}", "clear_board"
        self.set_up(*board, f"time_settings {self.seconds} 0 0", "cgos-opponent_name other")

    def generate(self):
        self.ask(f"time_left white {int(self.seconds - sum(self.played.move_seconds))} 0")
        return self.ask("kata-genmove_analyze white ownership true").split()[-1]

    def dead(self, opponent):
        assert opponent("final_status_list dead") == ""
        return []

    def time_was_kept(self):
        return sum(self.played.move_seconds) < self.seconds


class GoGui(Controller):
    def begin(self):
        board = f"boardsize {self.size}", "clear_board", f"komi {self.komi}"
        stones = f"set_free_handicap {' '.join(self.stones)}"
        self.set_up("name", "version", *board, f"time_settings 0 {self.seconds} 1", stones)

    def generate(self):
        self.ask(f"time_left white {self.seconds} 1")
        return self.ask("genmove white")
