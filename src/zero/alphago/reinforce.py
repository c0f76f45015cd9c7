"""Policy-gradient training: REINFORCE against a pool of the run's own earlier networks."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.alphago import policy_games, rollouts
from zero.alphago.policy_games import Games, either
from zero.errors import ZeroError
from zero.go import BLACK, WHITE, Go
from zero.go.position import mover_sign
from zero.nets.model import load_model
from zero.nets.network import Network, Variables
from zero.runtime import devices
from zero.runtime.metrics import Metrics
from zero.settings import setting
from zero.supervised.data.replaying import positions_at
from zero.train.config import RunConfig
from zero.train.examples import Examples
from zero.train.learning import PLAY, Learning, stream_key
from zero.train.storage import Snapshot
from zero.train.trainer import Trainer, on_devices


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReinforceConfig(RunConfig):
    """The pool is the models that stay: those of every `model_interval` iterations."""

    command = "alphago reinforce"

    games: int = setting(128, "in an iteration, which is one step", low=2)


def pairs_on_a_device(games: int) -> int:
    """The learner takes each colour once in a pair."""
    if games % (2 * devices.count()):
        raise ZeroError(
            f"reinforce.games is {games}, which isn't an even number for each of "
            f"{devices.count()} devices"
        )
    return games // devices.count() // 2


class ReinforcePrograms(Learning):
    config: ReinforceConfig

    def __init__(self, config: ReinforceConfig, network: Network) -> None:
        super().__init__(config, network)
        self.game = Go(config.size, config.komi)
        self.games = 2 * pairs_on_a_device(config.games)
        self.play = devices.parallel(self.games_between)

    def games_between(
        self, learner: Variables, opponent: Variables, seed: Array, number: Array
    ) -> Games:
        """The learner has Black in the first half of the games."""
        key = devices.device_key(jax.random.fold_in(stream_key(seed, PLAY), number))

        def play_as(colour: Array) -> Games:
            def weights_at(move: Array) -> Variables:
                return either(move % 2 == colour, learner, opponent)

            own_key = jax.random.fold_in(key, colour)
            return policy_games.play(self.game, self.network, weights_at, self.games // 2, own_key)

        halves = jax.lax.map(play_as, jnp.array([BLACK, WHITE]))
        return jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), halves)

    def draw(self, source: Games, rounds: Array, step: Array, key: Array) -> Examples:
        """The paper's gradient sums over the learner's moves in a game, and averages over games.

        This draws some of each game's moves, and weighs them to the same expectation.
        """
        each = self.batch // self.games
        colour = (jnp.arange(self.games) >= self.games // 2)[:, None]
        own_moves = (source.lengths[:, None] + 1 - colour) // 2
        shares = (jnp.arange(each) + jax.random.uniform(key, (self.games, each))) / each
        moves = 2 * jnp.minimum(shares * own_moves, own_moves - 1).astype(jnp.int32) + colour
        scripts = source.scripts(self.game)
        positions, actions = jax.tree.map(
            lambda field: jax.lax.collapse(field, 0, 2),
            (positions_at(scripts, moves), jnp.take_along_axis(scripts.actions, moves, axis=1)),
        )
        z = source.results.repeat(each) * mover_sign(positions)
        played = jax.nn.one_hot(actions, self.config.size**2 + 1)
        planes = self.network.planes(positions)
        return Examples(
            planes=planes,
            legal=rollouts.sensible(positions),
            policy=played.at[:, -1].set(0),  # A pass is forced, so it teaches nothing.
            result=z,
            later_value=z,
            ownership=planes[..., 0],
            score=z,
            policy_weight=z * own_moves.repeat(each),
        )


class ReinforceTrainer(Trainer):
    _config: ReinforceConfig
    _programs: ReinforcePrograms

    def _pick_up(self, start: Snapshot) -> None:
        self._stored = functools.cache(
            lambda iteration: load_model(self._storage.model_path(iteration)).variables
        )

    def _evaluations(self) -> int:
        return self.counters.positions

    def _iterate(self) -> Metrics:
        config, before = self._config, self.counters
        pool = range(0, before.iteration, config.model_interval)
        chosen = int(np.random.default_rng([config.seed, before.iteration]).choice(pool))
        self._storage.finish_writing()
        opponent = devices.replicate(self._stored(chosen))
        number = on_devices(before.iteration)
        games = self._programs.play(self._learner.variables, opponent, self._seed, number)
        learned = self._learn(games, steps=1)
        lengths, results = jax.device_get((games.lengths, games.results))
        as_black, as_white = np.split(results, 2, axis=1)
        self.counters = dataclasses.replace(
            before,
            games=before.games + config.games,
            positions=before.positions + int(lengths.sum()),
        )
        return learned | {
            "games": self.counters.games,
            "positions": self.counters.positions,
            "opponent": chosen,
            "win_rate": float(2 + as_black.mean() - as_white.mean()) / 4,
            "game_length": float(lengths.mean()),
        }

    def headline(self, metrics: Metrics) -> str:
        return (
            f"games {metrics['games']:,}  won {metrics['win_rate']:.0%} against iteration "
            f"{metrics['opponent']}  entropy {metrics['policy_entropy']:.2f}"
        )
