"""A GTP program as a player, with a process for each game in progress."""

import concurrent.futures
import contextlib
import dataclasses
import os
import shutil
from collections.abc import Iterator

import numpy as np

from zero.engine.player import Loss, Player, Progress, Turn
from zero.errors import ZeroError
from zero.go import Go
from zero.go.coordinates import COLOUR_LETTERS, parse_vertex, vertex
from zero.gtp.client import Fault, GtpClient, Overdue, Refusal, quoted
from zero.runtime import signals

DEFAULT_MOVE_SECONDS = 60
DEFAULT_PROCESSES = 4
START_SECONDS = 180  # at least, for each command that sets up a game: a network may load then
GRACE_SECONDS = 1  # beyond the time that a program was told it has
_CLEANUP = "kgs-genmove_cleanup"
_GNUGO_FLAGS = "--mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"


@dataclasses.dataclass(frozen=True)
class Program:
    name: str
    command: tuple[str, ...]
    move_seconds: int | None  # None: the default limit, of which the program isn't told
    # GNU Go takes a seed for each game, and captures dead stones by a flag. It is never told the
    # time, since it would change its level to suit.
    is_gnugo: bool = False


def gnugo(move_seconds: int | None) -> Program:
    folders = os.pathsep.join([*os.get_exec_path(), "/usr/games"])  # Debian's is often off PATH.
    found = shutil.which("gnugo", path=folders)
    if found is None:
        raise ZeroError(
            "GNU Go is not installed; `apt-get install gnugo` or `brew install gnu-go` installs it"
        )
    # It isn't told the time, so a short limit that is meant for its opponent mustn't beat it.
    seconds = move_seconds if move_seconds and move_seconds > DEFAULT_MOVE_SECONDS else None
    return Program("gnugo", (found, *_GNUGO_FLAGS.split()), seconds, is_gnugo=True)


class GtpPlayer(Player):
    def __init__(self, program: Program, processes: int) -> None:
        self.program = program
        self.capacity = processes
        self._engines: dict[int, _Engine] = {}  # by slot

    @contextlib.contextmanager
    def seated(self, game: Go) -> Iterator[None]:
        self._game = game
        # No more think at once than there are cores, so that none loses on time to its fellows.
        self._threads = concurrent.futures.ThreadPoolExecutor(os.cpu_count())
        with signals.stop_by_exception():
            try:
                self._check_program()
                yield
                list(self._threads.map(lambda engine: engine.client.quit(), self._engines.values()))
            finally:
                with signals.deferred_stop():
                    self._end_engines()

    def _check_program(self) -> None:
        try:
            self._start(slot=0, seed=1).introduce()
        except Fault as fault:
            size = self._game.size
            raise ZeroError(f"{self.program.name} can't play {size}x{size}: it {fault}") from None

    def _start(self, slot: int, seed: int) -> "_Engine":
        try:
            self._engines[slot] = _Engine(self.program, self._game, seed)
        except OSError as error:
            raise ZeroError(f"can't start {self.program.name}: {error.strerror}") from error
        return self._engines[slot]

    def _end_engines(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for engine in self._engines.values():
            engine.client.kill()
        self._threads.shutdown()
        while self._engines:
            self._engines.popitem()[1].client.close()

    def choose(self, turn: Turn) -> dict[int, int | Loss]:
        for slot, game in turn.games.items():
            if slot in self._engines and not self._engines[slot].can_play(game):
                self._engines[slot].client.close()
                del self._engines[slot]
            if slot not in self._engines:
                self._start(slot, game.seed)

        def move(slot: int) -> int | Loss:
            return self._engines[slot].move(turn.games[slot], turn.legal[slot])

        return dict(zip(turn.games, self._threads.map(move, turn.games), strict=True))


class _Engine:
    """One process, which plays one game after another until it commits a fault."""

    def __init__(self, program: Program, game: Go, seed: int) -> None:
        self._program, self._game, self._seed = program, game, seed
        seconds = program.move_seconds
        self._limit = DEFAULT_MOVE_SECONDS if seconds is None else seconds + GRACE_SECONDS
        self._commands: list[str] | None = None  # the optional ones that it may be sent
        self._playing: Progress | None = None
        self._moves_known = 0
        self._has_failed = False
        seeding = ("--seed", str(seed)) if program.is_gnugo else ()
        self.client = GtpClient(program.command + seeding)

    def can_play(self, game: Progress) -> bool:
        return not self._has_failed and (not self._program.is_gnugo or game.seed == self._seed)

    def introduce(self) -> None:
        self._commands = []
        if not self._program.is_gnugo:
            with contextlib.suppress(Refusal):
                self._commands = self._set_up("list_commands").split()
        self._set_up(f"boardsize {self._game.size}")
        self._clear_board()

    def move(self, game: Progress, legal: np.ndarray) -> int | Loss:
        """`legal` is bool[actions]."""
        try:
            if self._commands is None:
                self.introduce()
            answer = self._generate("genmove", game)
            if answer.lower() == "pass" and self._knows(_CLEANUP):
                # The score counts every stone as alive, so it must first capture the dead ones.
                self._playing = None
                answer = self._generate(_CLEANUP, game)
            return self._choice(answer, legal)
        except Fault as fault:
            self._has_failed = True
            self.client.kill()
            return Loss("T" if isinstance(fault, Overdue) else "F", str(fault))

    def _generate(self, command: str, game: Progress) -> str:
        if self._playing is not game:
            self._clear_board()
            self._playing = game
        moves = len(game.actions)
        for number in range(self._moves_known, moves):
            point = vertex(game.actions[number], self._game.size)
            self.client.ask(f"play {COLOUR_LETTERS[number % 2]} {point}", self._limit)
        self._moves_known = moves + 1
        colour = COLOUR_LETTERS[moves % 2]
        if self._program.move_seconds and self._knows("time_left"):
            self.client.ask(f"time_left {colour} {self._program.move_seconds} 1", self._limit)
        return self.client.ask(f"{command} {colour}", self._limit)

    def _clear_board(self) -> None:
        self._set_up("clear_board")
        self._set_up(f"komi {self._game.komi:g}")
        if self._program.move_seconds and self._knows("time_settings"):
            self._set_up(f"time_settings 0 {self._program.move_seconds} 1")
        self._moves_known = 0
        self.client.note_descendants()

    def _choice(self, answer: str, legal: np.ndarray) -> int | Loss:
        if answer.lower() == "resign":
            return Loss("R", "resigned")
        try:
            action = parse_vertex(answer, self._game.size)
        except ZeroError:
            raise Fault(f"played {quoted(answer)}, which is not a move on this board") from None
        if not legal[action]:
            raise Fault(f"played {answer}, which is illegal")
        return action

    def _knows(self, command: str) -> bool:
        return command in (self._commands or ())

    def _set_up(self, command: str) -> str:
        return self.client.ask(command, max(START_SECONDS, self._limit))
