"""Self-play on one board size: its games in progress, its replay window and their programs."""

import math
from typing import Any

import jax
import numpy as np

from zero import go
from zero.errors import ZeroError
from zero.go import Go
from zero.nets.network import Network, Variables
from zero.run.storage import Counters, Storage
from zero.runtime import devices, hosts, trees
from zero.runtime.devices import NUMBER, REAL, Call
from zero.search.driver import tree_bytes
from zero.selfplay.actor import Actor, Recorder, ReplaySource, Stored
from zero.selfplay.config import TrainConfig
from zero.selfplay.games import Moves, new_games
from zero.selfplay.replay import Replay, Window

_new_games = jax.jit(new_games, static_argnums=(0, 1))


class Board:
    games: go.State  # in progress, on the devices
    replay: Replay  # on the devices
    _steps_owed = 0.0  # that the learner has yet to take for the positions played
    _can_draw = False
    _last_lost = 0  # the latest round whose file was missing or damaged

    def __init__(self, config: TrainConfig, network: Network) -> None:
        """`config` is from `TrainConfig.on_board`."""
        self.config, self.size = config, config.size
        self.name = f"{self.size}x{self.size}"
        game = Go(config.size, config.komi)
        slots = devices.share_of(f"on {self.name}, selfplay.games", config.selfplay.games)
        self.actor = Actor(network, game, config.search, config.selfplay, config.resignation)
        self.window = Window(config.size, config.selfplay, config.replay)
        self._round = self.actor.round_shapes(slots)
        self._game_shapes = _new_games.eval_shape(game, slots)
        self._replay_shapes = jax.eval_shape(self.window.empty, self._round)
        if devices.platform() != "cpu" and self._replay_shapes.ring.words.size >= 2**31:
            raise ZeroError(
                f"on {self.name}, a device's window would pass the 2^31 words that an accelerator "
                "can index; lower replay.positions, or use more devices"
            )
        self.source_shapes = ReplaySource(self.window, self._replay_shapes, NUMBER)
        self.window_bytes = devices.size_in_bytes(self._replay_shapes) * devices.count()
        self.tree_bytes = config.selfplay.games * tree_bytes(config.search, config.size)

    def play_round(
        self, weights: Variables, threshold: np.float32, counters: Counters, storage: Storage
    ) -> tuple[Counters, Stored]:
        """Advances every game, and adds the moves to the window and to the run's directory."""
        number = counters.rounds_on(self.size).stop
        numbers = devices.number(self.config.seed), devices.number(number - 1)
        self.games, moves = self.actor.play(
            weights, self.games, *numbers, devices.replicate(threshold)
        )
        storage.write_round(self.size, number, moves)
        stored = self.store(moves, number)
        learner = self.config.learner
        self._steps_owed += int(stored.tally.positions.sum()) * learner.reuse / learner.batch_size
        held = min(self.window.rounds_held, number - self._last_lost)
        return counters.plus_round(self.size, held), stored

    def store(self, moves: Moves, number: int) -> Stored:
        """Adds the round of this number, counted from 1, to the window."""
        store = Recorder(self.window).store
        self.replay, stored = store(self.replay, moves, devices.number(number - 1))
        stored = devices.first(stored)
        self._can_draw = bool(stored.can_draw)
        return stored

    def claim_steps(self, at_least: int) -> int:
        """The steps that keep the positions drawn at `learner.reuse` times those played."""
        steps = max(at_least, math.ceil(self._steps_owed)) if self._can_draw else 0
        self._steps_owed -= steps
        return steps

    def source(self, counters: Counters) -> ReplaySource:
        rounds = counters.rounds_on(self.size).stop - 1
        return ReplaySource(self.window, self.replay, devices.number(rounds))

    def play_call(self, weights: Variables) -> Call:
        return Call(self.actor.play, (weights, self._game_shapes, NUMBER, NUMBER, REAL))

    def store_call(self) -> Call:
        return Call(Recorder(self.window).store, (self._replay_shapes, self._round, NUMBER))

    def place(self, state: dict[str, Any] | None) -> None:
        """Puts the games of a `state`, or else new ones, on the devices. The window is empty."""
        if state is None:
            games = jax.device_get(_new_games(self.actor.game, self.config.selfplay.games))
        else:
            games = trees.from_dicts(self._game_shapes, state["games"])
            self._steps_owed = float(state["steps_owed"])
        self.games = devices.shard(hosts.own_part(games))
        self.replay = devices.zeros(self._replay_shapes)

    def refill(self, counters: Counters, storage: Storage) -> None:
        """The window isn't in a checkpoint. Storing the same rounds again rebuilds it."""
        held = counters.rounds_on(self.size)[-self.window.rounds_held :]
        games = self.config.selfplay.games
        for number, moves in storage.kept_rounds(self.size, held, games, like=self._round):
            if moves is not None:
                self.store(devices.shard(moves, axis=1), number)
            else:  # The games that run through the gap have lost their ends, so start after it.
                del self.replay
                self.replay, self._can_draw = devices.zeros(self._replay_shapes), False
                self._last_lost = number

    def state(self) -> dict[str, Any]:
        return {"games": trees.to_dicts(hosts.gather(self.games)), "steps_owed": self._steps_owed}
