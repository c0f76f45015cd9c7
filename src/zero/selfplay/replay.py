"""The replay window of one device.

It is a ring of rows, and a row holds one move of every slot. So a game runs down a column, and a
round is stored with one write. When a game ends, its outcome is passed back up the column. Only
then can its positions be drawn.
"""

import dataclasses
import math

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from zero.go.position import max_moves
from zero.runtime.packing import Packed, laid_out, pack
from zero.selfplay.config import ReplayConfig, SelfPlayConfig
from zero.selfplay.games import Moves

# A game's final areas, and a move's *later value*: the decayed mean of search values from there on.
_Outcome = tuple[Array, Array]
_Ring = Packed[tuple[_Outcome, Moves]]  # The outcome is first, so it can be written alone.


class Replay(struct.PyTreeNode):
    ring: _Ring  # [ring rows, slots]
    unfinished: Array  # int32[slots]: how many of a column's newest rows have no outcome yet
    written: Array  # int32[]: rows since it was empty, which a resume makes fewer than the run's
    # int32[slots, games + 1]: the rows that a slot had played when each of its latest games ended.
    # It is None unless the window is limited to a number of games.
    ends: Array | None


class Finished(struct.PyTreeNode):
    """The newest rows, oldest first, and which of them belong to games that have just ended."""

    moves: Moves  # [rows, slots]
    is_new: Array  # bool[rows, slots]


@dataclasses.dataclass(frozen=True)
class Window:
    """The ring's dimensions and its pure functions. `rounds` counts the run's rounds so far."""

    size: int
    selfplay: SelfPlayConfig
    config: ReplayConfig

    @property
    def depth(self) -> int:
        """The most rows of a column that can be drawn."""
        return math.ceil(self.config.positions / self.selfplay.games)

    @property
    def rounds_held(self) -> int:
        """The rounds in the ring, which hold `depth` rows behind the longest unfinished game."""
        rows = max(self.depth, self.selfplay.moves) + max_moves(self.size)
        return math.ceil(rows / self.selfplay.moves)

    @property
    def rows(self) -> int:
        return self.rounds_held * self.selfplay.moves

    def empty(self, like: Moves) -> Replay:
        """An empty window for rounds that are shaped `like` this one."""
        one_row = jax.tree.map(lambda x: jnp.zeros((1, *x.shape[1:]), x.dtype), like)
        ring = jax.tree.map(lambda row: row.repeat(self.rows, axis=0), _pack(one_row))
        slots, games = like.action.shape[1], self.config.games
        each = games and min(math.ceil(games / self.selfplay.games), self.depth)
        ends = jnp.zeros((slots, each + 1), jnp.int32) if each else None
        return Replay(ring, jnp.zeros(slots, jnp.int32), jnp.int32(0), ends)

    def append(self, replay: Replay, new: Moves, rounds: Array) -> tuple[Replay, Finished]:
        """Stores the round that follows `rounds` earlier ones."""
        length = self.selfplay.moves
        reach = math.ceil(max_moves(self.size) / length)  # rounds back to any game's first move
        numbers = rounds + jnp.arange(-reach, 1)
        ring = self._write(replay.ring, rounds, _pack(new).words)
        by_round = jax.lax.map(lambda number: self._read(ring, number), numbers)
        recent = jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), by_round)
        outcomes = self._pass_outcomes_back(recent)
        words = pack(outcomes, axes=2).words
        parts = numbers, words.reshape(len(numbers), length, *words.shape[1:])
        ring, _ = jax.lax.scan(lambda ring, part: (self._write(ring, *part), None), ring, parts)
        unfinished = jnp.where(new.is_last[-1], 0, new.position.moves[-1] + 1)
        offsets = jnp.arange(-reach * length, length)[:, None]
        is_new = (offsets >= -replay.unfinished) & (offsets < length - unfinished)
        if (ends := replay.ends) is not None:
            latest = jnp.where(new.is_last.T, rounds * length + 1 + jnp.arange(length), 0)
            ends = jax.lax.top_k(jnp.hstack([ends, latest]), ends.shape[1])[0]
        replay = Replay(ring, unfinished, replay.written + length, ends)
        return replay, Finished(recent.replace(area=outcomes[0]), is_new)

    def _read(self, ring: _Ring, number: Array) -> Moves:
        words = jax.lax.dynamic_slice_in_dim(ring.words, self._start(number), self.selfplay.moves)
        return _unpack(ring.replace(words=laid_out(words, (0, 1, 2))))[0]

    def _write(self, ring: _Ring, number: Array, words: Array) -> _Ring:
        """Sets the first `words`, [moves, slots, words], of each move of a round."""
        words, corner = laid_out(words, (0, 1, 2)), (self._start(number), 0, 0)
        return ring.replace(words=jax.lax.dynamic_update_slice(ring.words, words, corner))

    def _start(self, number: Array) -> Array:
        """The first row of a round, counted from 0."""
        return number % self.rounds_held * self.selfplay.moves

    def _pass_outcomes_back(self, recent: Moves) -> _Outcome:
        decay = self.config.search_value_decay

        def one_row_up(later: _Outcome, row: Moves) -> tuple[_Outcome, _Outcome]:
            area = jnp.where(row.is_last[:, None, None], row.area, later[0])
            value = jnp.where(row.is_last, row.result(), later[1])
            outcome = area, decay * value + (1 - decay) * row.search_value
            return outcome, outcome

        unknown = jnp.zeros_like(recent.area[0]), jnp.zeros_like(recent.search_value[0])
        return jax.lax.scan(one_row_up, unknown, recent, reverse=True)[1]

    def drawable(self, replay: Replay, rounds: Array) -> Array:
        """How many rows of each column are in the window, int32[slots].

        The window grows with the run, so the first, nearly random games soon leave it. It
        starts as deep as the longest game, or it would hold only endgames.
        """
        played = rounds * self.selfplay.moves
        grown = jnp.maximum(max_moves(self.size), (self.config.fraction * played).astype(jnp.int32))
        oldest = 0 if replay.ends is None else replay.ends[:, -1]
        finished = jnp.minimum(played - oldest, replay.written) - replay.unfinished
        return jnp.clip(finished, 0, jnp.minimum(grown, self.depth))

    def draw(self, replay: Replay, rounds: Array, key: Array, count: int) -> tuple[Moves, Array]:
        """`count` moves drawn uniformly from the window, and their later values."""
        ends = jnp.cumsum(self.drawable(replay, rounds))
        drawn = jax.random.randint(key, (count,), 0, ends[-1])
        slot = jnp.searchsorted(ends, drawn, side="right", method="compare_all")
        age = replay.unfinished[slot] + ends[slot] - drawn  # 1 for the newest row
        row = (rounds * self.selfplay.moves - age) % self.rows
        return _unpack(jax.tree.map(lambda words: words[row, slot], replay.ring))


def _pack(moves: Moves) -> _Ring:
    outcome = moves.area, jnp.zeros_like(moves.search_value)
    # Unless rows fill a TPU's vectors exactly, each draw copies the whole window.
    return pack((outcome, moves.replace(area=None)), axes=2, multiple=128)


def _unpack(rows: _Ring) -> tuple[Moves, Array]:
    (area, later_value), moves = rows.unpack()
    return moves.replace(area=area), later_value
