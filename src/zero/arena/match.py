"""The arena: games between two players, side by side in B slots."""

import collections
import contextlib
import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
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


class Entry(NamedTuple):
    """A player, under the name that results and records give it."""

    name: str
    player: Player


def most_slots() -> int:
    """An empty slot costs a CPU as much as a full one, and a CPU gains little from more."""
    return 8 if jax.default_backend() == "cpu" else 64


def slots_for(games: int, players: Iterable[Player]) -> int:
    """As many as the players allow, but evened out so that the last games don't run alone."""
    most = min((player.capacity for player in players if player.capacity), default=most_slots())
    return math.ceil(games / math.ceil(games / most))


@dataclasses.dataclass(frozen=True)
class Match:
    """Games are numbered from 0, and the first entry has Black in the even ones."""

    game: Go
    entries: tuple[Entry, Entry]
    slots: int
    seed: int
    empty_board: bool = False  # whether the players choose even their first stones

    @contextlib.contextmanager
    def seated(self) -> Iterator[None]:
        """Games are played inside this."""
        first, second = self.entries
        with first.player.seated(self.game), second.player.seated(self.game):
            yield

    def play(self, numbers: Sequence[int]) -> Iterator[Played]:
        """Yields each game as it ends, and gives its slot to the next.

        The players move in turn, each in all of its games at once, whatever its colour in them.
        """
        openings = [[]] if self.empty_board else draw_openings(self.game.size, self.seed).tolist()
        chance = np.random.default_rng([self.seed, *numbers[:1]])
        boards = _Boards(self.game, self.slots)
        waiting = collections.deque(numbers)
        games: dict[int, Progress] = {}
        side = 0
        while waiting or games:
            for slot in range(self.slots):
                if waiting and slot not in games:
                    games[slot] = Progress(waiting.popleft(), int(chance.integers(1, 2**31)))
            choices = self._choose(side, games, boards, openings, chance)
            actions = {slot: move for slot, move in choices.items() if not isinstance(move, Loss)}
            for slot, action in actions.items():
                games[slot].actions.append(action)
            leads = boards.step(actions, given_up=choices.keys() - actions.keys())
            for slot, choice in choices.items():
                if isinstance(choice, Loss):
                    yield self._played(games.pop(slot), choice)
                elif slot in leads:
                    yield self._played(games.pop(slot), leads[slot])
            side = 1 - side

    def _choose(
        self,
        side: int,
        games: dict[int, Progress],
        boards: "_Boards",
        openings: list[list[int]],
        chance: np.random.Generator,
    ) -> dict[int, int | Loss]:
        """One side's move in each game where it is to move: the opening's, and then its own."""
        choices: dict[int, int | Loss] = {}
        free: dict[int, Progress] = {}
        for slot, game in games.items():
            opening, moves = openings[game.number % len(openings)], len(game.actions)
            if (game.number + moves) % 2 != side:
                continue
            if moves < len(opening):
                choices[slot] = opening[moves]
            else:
                free[slot] = game
        if free:
            turn = Turn(free, boards.states.position, boards.legal, chance)
            choices.update(self.entries[side].player.choose(turn))
        return choices

    def _played(self, game: Progress, ending: float | Loss) -> Played:
        black, white = self.entries[:: 1 if game.number % 2 == BLACK else -1]
        return Played(self.game, game.number, (black.name, white.name), tuple(game.actions), ending)


def run_match(match: Match, games: int, out: Path | None = None) -> MatchResult:
    """Plays a whole match, and adds each game to the folder `out` as it ends."""
    played = []
    with match.seated(), progress.counter("games", games) as count:
        if out is not None:
            files.make_folder(out)
        for game in match.play(range(games)):
            played.append(game)
            if out is not None:
                files.write_new_text(out / game.file_name, game.sgf())
            count()
    return summarise(played)


class _Boards:
    """The slots' boards on the device. A slot is cleared as soon as its game is over."""

    def __init__(self, game: Go, slots: int) -> None:
        self._start = game.init()
        self.states = jax.vmap(game.init, axis_size=slots)()
        self.legal = np.ones((slots, game.size**2 + 1), bool)

    def step(self, actions: dict[int, int], given_up: Iterable[int]) -> dict[int, float]:
        """Plays in some slots. Returns Black's lead in those whose game that ended."""
        orders = np.full(len(self.legal), _WAIT, np.int32)
        orders[list(actions)] = list(actions.values())
        orders[list(given_up)] = _CLEAR
        self.states, report = _step(self._start, self.states, orders)
        self.legal, is_over, leads = jax.device_get(report)
        return {slot: float(leads[slot]) for slot in actions if is_over[slot]}


_WAIT, _CLEAR = -1, -2


@jax.jit
def _step(start: State, states: State, orders: Array) -> tuple[State, tuple[Array, Array, Array]]:
    """`orders` is int32[B]: an action, `_WAIT` or `_CLEAR`."""
    game = Go(start.position.size)  # The states hold the komi.

    def choose(condition: Array, one: State, other: State) -> State:
        return jax.tree.map(functools.partial(jnp.where, condition), one, other)

    def step_one(state: State, order: Array) -> tuple[State, tuple[Array, Array, Array]]:
        after = choose(order >= 0, game.step(state, order), state)
        is_over = game.is_terminal(after)
        state = choose(is_over | (order == _CLEAR), start, after)
        return state, (game.legal_actions(state), is_over, game.score(after))

    return jax.vmap(step_one)(states, orders)
