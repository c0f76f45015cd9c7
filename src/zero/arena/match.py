"""A match between two players. Its games run as a batch, one in each of B slots."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.arena.openings import draw_openings
from zero.arena.results import MatchResult, Played, summarise
from zero.engine.player import Loss, Player, Progress, Turn
from zero.go import BLACK, Go, State
from zero.runtime import files, progress

_WARM_UP_TURNS = 4  # Each player places an opening stone, and then compiles to choose a move.


class Entry(NamedTuple):
    """A player, and its name in results and records."""

    name: str
    player: Player


def most_slots(games: int = 0) -> int:
    """Returns the largest batch for a match. A CPU pays for the slots that idle near its end."""
    return min(32, max(8, games // 4)) if jax.default_backend() == "cpu" else 64


def slots_for(games: int, players: Iterable[Player]) -> int:
    """Returns a batch size that the players allow and that splits the games most evenly."""
    most = min((each.capacity for each in players if each.capacity), default=most_slots(games))
    return math.ceil(games / math.ceil(games / most))


@contextlib.contextmanager
def started(players: Sequence[Player], game: Go) -> Iterator[None]:
    """Starts the players' programs, if they have any, and ends them after the block."""
    with contextlib.ExitStack() as running:
        with progress.counter("players started", len(players)) as count:
            for player in players:
                running.enter_context(player.seated(game))
                count()
        yield


@dataclasses.dataclass(frozen=True)
class Match:
    """Games are numbered from 0, and the first entry has Black in the even ones."""

    game: Go
    entries: tuple[Entry, Entry]
    slots: int
    seed: int
    empty_board: bool = False  # If true, there are no random openings.

    def seated(self) -> contextlib.AbstractContextManager[None]:
        """Keeps both players ready to play for the length of a `with` block."""
        return started([entry.player for entry in self.entries], self.game)

    def play(self, numbers: Sequence[int]) -> Iterator[Played]:
        """Plays the games with these numbers, and yields each one as it ends."""
        return itertools.chain.from_iterable(self._turns(numbers))

    def play_with_progress(
        self, numbers: Sequence[int], label: str, on_game: Callable[[Played], None]
    ) -> None:
        """Passes each game to `on_game` as it ends, and shows a bar called `label` meanwhile."""
        turns = self._turns(numbers)
        with progress.counter(f"{label}: compiling for the first moves", len(numbers)):
            warm_up = list(itertools.islice(turns, _WARM_UP_TURNS))
        with progress.counter(label, len(numbers)) as count:
            for finished in itertools.chain(warm_up, turns):
                for game in finished:
                    on_game(game)
                    count()

    def _turns(self, numbers: Sequence[int]) -> Iterator[list[Played]]:
        """Yields the games that each turn ends. A waiting game takes over each freed slot.

        In a turn, one player moves in all of its games at once, whatever its colour in them.
        """
        openings = [[]] if self.empty_board else draw_openings(self.game.size, self.seed).tolist()
        rng = np.random.default_rng([self.seed, *numbers[:1]])
        boards = _Boards(self.game, self.slots)
        waiting = collections.deque(numbers)
        games: dict[int, Progress] = {}
        side = 0
        while waiting or games:
            for slot in range(self.slots):
                if waiting and slot not in games:
                    games[slot] = Progress(waiting.popleft(), int(rng.integers(1, 2**31)))
            choices = self._choose(side, games, boards, openings, rng)
            actions = {slot: move for slot, move in choices.items() if not isinstance(move, Loss)}
            for slot, action in actions.items():
                games[slot].actions.append(action)
            leads = boards.step(actions, given_up=choices.keys() - actions.keys())
            yield [
                self._played(games.pop(slot), choice if isinstance(choice, Loss) else leads[slot])
                for slot, choice in choices.items()
                if isinstance(choice, Loss) or slot in leads
            ]
            side = 1 - side

    def _choose(
        self,
        side: int,
        games: dict[int, Progress],
        boards: "_Boards",
        openings: list[list[int]],
        rng: np.random.Generator,
    ) -> dict[int, int | Loss]:
        """Returns one player's move in each game where it is to play, by slot."""
        choices: dict[int, int | Loss] = {}
        past_opening: dict[int, Progress] = {}
        for slot, game in games.items():
            opening, moves = openings[game.number % len(openings)], len(game.actions)
            if (game.number + moves) % 2 != side:
                continue
            if moves < len(opening):
                choices[slot] = opening[moves]
            else:
                past_opening[slot] = game
        if past_opening:
            turn = Turn(past_opening, boards.states.position, boards.legal, rng)
            choices.update(self.entries[side].player.choose(turn))
        return choices

    def _played(self, game: Progress, ending: float | Loss) -> Played:
        black, white = self.entries[:: 1 if game.number % 2 == BLACK else -1]
        return Played(self.game, game.number, (black.name, white.name), tuple(game.actions), ending)


def run_match(match: Match, games: int, out: Path | None = None) -> MatchResult:
    """Plays a whole match, and saves each game in the folder `out` as it ends."""
    played: list[Played] = []

    def keep(game: Played) -> None:
        played.append(game)
        if out is not None:
            files.write_new_text(out / game.file_name, game.sgf())

    with match.seated():
        if out is not None:
            files.make_folder(out)
        match.play_with_progress(range(games), "games", keep)
    return summarise(played)


class _Boards:
    """The slots' boards on the device. A slot is cleared as soon as its game is over."""

    def __init__(self, game: Go, slots: int) -> None:
        self._start = game.init()
        self.states = jax.vmap(game.init, axis_size=slots)()
        self.legal = np.ones((slots, game.size**2 + 1), bool)

    def step(self, actions: dict[int, int], given_up: Iterable[int]) -> dict[int, float]:
        """Plays one action in each given slot. Returns Black's lead where that ends the game."""
        commands = np.full(len(self.legal), _WAIT, np.int32)
        commands[list(actions)] = list(actions.values())
        commands[list(given_up)] = _CLEAR
        self.states, report = _step(self._start, self.states, commands)
        self.legal, is_over, leads = jax.device_get(report)
        return {slot: float(leads[slot]) for slot in actions if is_over[slot]}


_WAIT, _CLEAR = -1, -2


@jax.jit
def _step(start: State, states: State, commands: Array) -> tuple[State, tuple[Array, Array, Array]]:
    """Applies `commands`, int32[B], each of which is an action, `_WAIT` or `_CLEAR`.

    Returns the new states, and their legal actions bool[B, actions], whether each game has just
    ended bool[B], and Black's lead float32[B].
    """
    game = Go(start.position.size)  # The states hold the komi.

    def choose(condition: Array, one: State, other: State) -> State:
        return jax.tree.map(functools.partial(jnp.where, condition), one, other)

    def step_one(state: State, command: Array) -> tuple[State, tuple[Array, Array, Array]]:
        after = choose(command >= 0, game.step(state, command), state)
        is_over = game.is_terminal(after)
        state = choose(is_over | (command == _CLEAR), start, after)
        return state, (game.legal_actions(state), is_over, game.score(after))

    return jax.vmap(step_one)(states, commands)
