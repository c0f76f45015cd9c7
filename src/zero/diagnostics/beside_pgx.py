"""The same self-play with pgx's rules and stock mctx, as a yardstick for speed."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from zero import networks
from zero.diagnostics.timing import Work
from zero.nets.network import Variables
from zero.runtime import devices
from zero.search import stock
from zero.search.evaluation import ILLEGAL, Evaluation
from zero.selfplay.config import TrainConfig


class PgxSelfPlay:
    """One device's games, played as in pgx's AlphaZero example."""

    def __init__(self, config: TrainConfig) -> None:
        import pgx.go  # It computes on import, which must follow `process.configure`.

        self.config, self.network = config, networks.build(config.network)
        self.env, self.games = pgx.go.Go(size=config.size), config.selfplay.games // devices.count()

    def start(self) -> Any:
        return jax.vmap(self.env.init)(jax.random.split(jax.random.key(0), self.games))

    @jax.named_scope("rules")
    def judge(self, weights: Variables, states: Any) -> Evaluation:
        """pgx doesn't show liberties, so those planes stay empty, at no cost."""
        size, legal = self.config.size, states.legal_action_mask
        stones = states.observation[..., : 2 * self.config.network.history]
        ones = jnp.ones_like(stones[..., :1], jnp.float32)
        komi = jnp.where(states.observation[..., -1:], 7.5, -7.5) / size
        points = legal[:, :-1].reshape(ones.shape)
        atari, liberties = [0 * ones] * 2, [0 * ones] * 4 * self.config.network.liberties
        planes = jnp.concatenate([stones, *atari, points, *liberties, 0 * ones, komi, ones], -1)
        seen = self.network.apply(weights, (planes, komi[:, 0, 0, 0] * size))
        result = jnp.where(states.current_player == 0, states.rewards[:, 0], states.rewards[:, 1])
        value = jnp.where(states.terminated, result, seen.value)
        return Evaluation(jnp.where(legal, seen.policy_logits, ILLEGAL), value)

    @jax.named_scope("rules")
    def step(self, states: Any, actions: Array) -> Any:
        return jax.vmap(self.env.step)(states, actions)

    @jax.named_scope("rules")
    def step_or_restart(self, states: Any, actions: Array, skips: Array | bool = False) -> Any:
        after = self.step(states, actions)
        choose = jax.vmap(
            lambda *given: jax.tree.map(lambda *x: jnp.where(given[0], *x), *given[1:])
        )
        return choose(after.terminated | skips, self.start(), after)

    def spread_out(self, weights: Variables) -> Any:
        """Games of every age up to 100 moves, played by the network alone."""

        def move(states: Any, turn: Array) -> tuple[Any, None]:
            actions = jax.random.categorical(
                jax.random.key(turn), self.judge(weights, states).logits
            )
            is_unborn = turn < jnp.arange(self.games) * 100 // self.games
            return self.step_or_restart(states, actions, is_unborn), None

        return jax.lax.scan(move, self.start(), jnp.arange(100))[0]

    def play(self, weights: Variables, states: Any) -> Any:
        game = stock.Game(
            self.step, lambda now: self.judge(weights, now), lambda now: now.terminated
        )

        @jax.named_scope("tree")
        def move(states: Any, key: Array) -> Any:
            explore = jnp.ones(self.games, bool)
            found = stock.grow_trees_of(game, states, key, self.config.search, explore)
            record = states.observation, found.action_weights
            return self.step_or_restart(states, found.action), record

        keys = jax.random.split(jax.random.key(0), self.config.selfplay.moves)
        return jax.lax.scan(move, states, keys)

    def work(self, weights: Variables) -> Work:
        """A round, counted in simulations. The `weights` are on the devices."""
        play, states = devices.parallel(self.play), devices.parallel(self.spread_out)(weights)
        selfplay = self.config.selfplay
        simulations = selfplay.games * selfplay.moves * self.config.search.simulations
        return Work(lambda: play(weights, states), simulations)
