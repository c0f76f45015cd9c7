"""The player interface, and the players that need no outside program."""

import abc
import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from zero.go import Go
from zero.go.position import Position
from zero.runtime import process
from zero.search import driver
from zero.search.config import SearchConfig
from zero.search.evaluation import Evaluator
from zero.search.result import SearchResult


class Loss(NamedTuple):
    """A game given up or forfeited, in the place of a move."""

    letter: str  # as SGF has it: R for resignation, T for time, F for any other forfeit
    cause: str


@dataclasses.dataclass(eq=False)
class Progress:
    """A game in progress, which Black began on an empty board."""

    number: int
    seed: int
    actions: list[int] = dataclasses.field(default_factory=list)


class Turn(NamedTuple):
    """B slots, in some of which it is a player's move."""

    games: Mapping[int, Progress]  # those games, by slot
    positions: Position  # of all B slots, so that a search compiles once
    legal: np.ndarray  # bool[B, actions]
    chance: np.random.Generator


class Player(abc.ABC):
    capacity: int | None = None  # the most games that it can play at once

    def seated(self, game: Go) -> contextlib.AbstractContextManager[None]:
        """Holds whatever the player needs for a match, and refuses a game that it can't play."""
        return contextlib.nullcontext()

    @abc.abstractmethod
    def choose(self, turn: Turn) -> Mapping[int, int | Loss]:
        """A legal action, or a loss, for each slot of `turn.games`."""


class RandomPlayer(Player):
    """Uniform over the legal moves, the pass among them."""

    def choose(self, turn: Turn) -> dict[int, int]:
        return {
            slot: int(turn.chance.choice(np.flatnonzero(turn.legal[slot]))) for slot in turn.games
        }


@dataclasses.dataclass(frozen=True, eq=False)
class SearchPlayer(Player):
    """`evaluate` is a `jax.tree_util.Partial`, so one compilation serves any weights in it."""

    evaluate: Evaluator
    config: SearchConfig

    def search(self, positions: Position, key: Array, explore: Array) -> SearchResult:
        return _compiled_search()(self.evaluate, positions, key, self.config, explore)

    def choose(self, turn: Turn) -> dict[int, int]:
        key = jax.random.key(turn.chance.integers(2**31))
        no_noise = jax.device_put(np.zeros(len(turn.legal), bool))
        actions = self.search(turn.positions, key, no_noise).action.tolist()
        return {slot: actions[slot] for slot in turn.games}


@functools.cache
def _compiled_search() -> Callable[..., SearchResult]:
    options = process.search_options()
    return jax.jit(driver.search, static_argnames="config", compiler_options=options)
